package audit

import (
	"context"
	"net/http"
	"slices"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
)

// review puts an analyst's mark on record, as the only rule of a record of its
// own. That has the verdict's session, agent, tool, model and policy, so the
// same filters find both.
func (s *service) review(ctx context.Context, c api.Caller, req api.Review) (api.Reviewed, error) {
	if err := s.sink.flush(ctx); err != nil {
		return api.Reviewed{}, unavailable(err)
	}
	page, err := s.search(ctx, c, api.SearchRequest{RecordFilter: api.RecordFilter{ID: []string{req.ID}}, Limit: 1})
	if err != nil {
		return api.Reviewed{}, err
	}
	if len(page.Records) == 0 || page.Records[0].Decision == "" {
		return api.Reviewed{}, api.Errorf(http.StatusNotFound, "the lake has no such verdict")
	}
	verdict := page.Records[0]
	if !slices.Contains(verdict.Marks(), req.Mark) {
		return api.Reviewed{}, api.Errorf(http.StatusBadRequest, "the mark of this verdict is one of %v", verdict.Marks())
	}
	meta := actOf(c, verdict.Tenant, record.TypeReview)
	meta.Target, meta.Rules, meta.Note = verdict.ID, []string{string(req.Mark)}, screen.Note(req.Note)
	meta.SessionID, meta.AgentID, meta.Tool = verdict.SessionID, verdict.AgentID, verdict.Tool
	meta.Model, meta.PolicyVersion = verdict.Model, verdict.PolicyVersion
	if err := s.Journal.Note(ctx, &meta); err != nil {
		return api.Reviewed{}, err
	}
	// The mark stands, and only shows later if this fails.
	_ = s.sink.flush(ctx)
	return api.Reviewed{Record: meta.ID}, nil
}
