package audit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/vault"
)

func checkPurpose(purpose string) error {
	if strings.TrimSpace(purpose) == "" || len(purpose) > maxPurpose {
		return api.Errorf(http.StatusBadRequest, "reading content takes a purpose of at most %d bytes, which goes on record", maxPurpose)
	}
	return nil
}

// readContent is a trace that may span sessions, for replaying them.
func (s *service) readContent(ctx context.Context, c api.Caller, q api.ContentQuery) (api.Page, error) {
	if err := checkPurpose(q.Purpose); err != nil {
		return api.Page{}, err
	}
	page, sealed, err := s.page(ctx, lake.Search{
		Scope: lake.ScopeOf(c), Filter: api.RecordFilter{From: q.From, To: q.To, Session: q.Session},
		After: q.After, OldestFirst: true, Limit: maxPage, Sealed: true,
	})
	if err != nil {
		return api.Page{}, err
	}
	what := api.TraceRequest{Session: cmp.Or(strings.Join(q.Session, ","), "(all sessions)"), Purpose: q.Purpose}
	return page, s.reveal(ctx, c, what, page.Records, sealed)
}

func (s *service) readOriginal(ctx context.Context, c api.Caller, req api.OriginalRequest) (api.Original, error) {
	var none api.Original
	if err := checkPurpose(req.Purpose); err != nil {
		return none, err
	}
	page, sealed, err := s.page(ctx, lake.Search{Scope: lake.ScopeOf(c), Filter: api.RecordFilter{ID: []string{req.Record}}, Limit: 1, Sealed: true})
	switch {
	case err != nil:
		return none, err
	case len(page.Records) == 0:
		return none, api.Errorf(http.StatusNotFound, "the lake has no such record; a new record takes up to 2 seconds")
	case !page.Records[0].Original:
		return none, api.Errorf(http.StatusNotFound, "the policy did not ask to keep this event's original; see its key originals")
	}
	r := &page.Records[0]
	opener, err := s.Vault.Opener(ctx, r.UserRef)
	if err != nil {
		return none, err
	}
	kept, err := vault.OpenJSON[record.Kept](opener, r.ID, sealed[0])
	if errors.Is(err, vault.ErrErased) {
		return none, api.Errorf(http.StatusGone, "the original has expired, or its user was erased")
	} else if err != nil {
		return none, err
	}
	meta := actOf(c, r.Tenant, record.TypeOriginalRead)
	meta.Target, meta.Note, meta.UserRef = r.ID, screen.Note(req.Purpose), r.UserRef
	return api.Original{Record: r.ID, Type: r.Type, SessionID: r.SessionID, Data: kept.Original}, s.Journal.Note(ctx, &meta)
}

// readArchive hands content on as it is sealed, so nothing is read here.
func (s *service) readArchive(ctx context.Context, c api.Caller, q api.ArchiveQuery) (api.Archive, error) {
	var archive api.Archive
	search := lake.Search{Scope: lake.ScopeOf(c), After: q.After, OldestFirst: true, Limit: maxPage, Sealed: true}
	search.Filter.Session = []string{q.Session}
	if q.From != "" {
		// If retention has dropped that record, all before it are gone too.
		search.Filter.ID = []string{q.From}
	}
	page, sealed, err := s.page(ctx, search)
	if q.From != "" && err == nil && len(page.Records) == 0 {
		return s.readArchive(ctx, c, api.ArchiveQuery{Session: q.Session})
	}
	for i, r := range page.Records {
		archive.Records = append(archive.Records, api.Sealed{Meta: r.Meta, Content: sealed[i]})
		if q.From != "" {
			page.Next = r.Cursor
		}
	}
	archive.Next = page.Next
	return archive, err
}
