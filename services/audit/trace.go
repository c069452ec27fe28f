package audit

import (
	"context"
	"errors"
	"net/http"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/vault"
)

const maxPurpose = 500 // bytes

func (s *service) trace(ctx context.Context, c api.Caller, req api.TraceRequest) (api.Page, error) {
	if err := checkPurpose(req.Purpose); req.Content && err != nil {
		return api.Page{}, err
	}
	search := lake.Search{
		Scope: lake.ScopeOf(c), Filter: api.RecordFilter{Session: []string{req.Session}},
		After: req.After, OldestFirst: true, Limit: maxPage, Sealed: req.Content,
	}
	page, sealed, err := s.page(ctx, search)
	switch {
	case err != nil:
		return api.Page{}, err
	case len(page.Records) == 0 && req.After == "":
		return api.Page{}, api.Errorf(http.StatusNotFound, "the lake has no record of that session; a new record takes up to 2 seconds")
	case req.Content:
		return page, s.reveal(ctx, c, req, page.Records, sealed)
	}
	return page, nil
}

// reveal opens the records' content, each tenant's only once the reading is on
// that tenant's record.
func (s *service) reveal(ctx context.Context, c api.Caller, req api.TraceRequest, records []api.Record, sealed [][]byte) error {
	recorded := map[string]bool{}
	for i := range records {
		r := &records[i]
		if !recorded[r.Tenant] {
			meta := actOf(c, r.Tenant, record.TypeContentRead)
			meta.Target, meta.Note = req.Session, screen.Note(req.Purpose)
			if err := s.Journal.Note(ctx, &meta); err != nil {
				return err
			}
			recorded[r.Tenant] = true
		}
		if err := s.unseal(ctx, r, sealed[i]); err != nil {
			return err
		}
		if r.Content != nil {
			r.Content.Approval = nil // its summary quotes the exact arguments, for the approver alone
		}
	}
	return nil
}

func (s *service) unseal(ctx context.Context, r *api.Record, sealed []byte) error {
	switch {
	case r.ContentDigest == "":
		return nil
	case len(sealed) == 0:
		r.Withheld = "expired"
		return nil
	case record.ContentDigest(sealed) != r.ContentDigest:
		return api.Errorf(http.StatusConflict, "the content of the record with seq %d is damaged; run interlock verify", r.Seq)
	}
	opener, err := s.Vault.Opener(ctx, r.UserRef)
	if err != nil {
		return err
	}
	content, err := vault.OpenJSON[record.Content](opener, r.ID, sealed)
	if errors.Is(err, vault.ErrErased) {
		r.Withheld = "erased"
		return nil
	}
	r.Content = &content
	return err
}
