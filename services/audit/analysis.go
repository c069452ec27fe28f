package audit

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/export"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	maxPage = 1000
	// exportPage is how many records one query of an export reads.
	exportPage = 10_000
	// queryTimeout keeps one analyst's question from occupying the lake.
	queryTimeout = 30 * time.Second
)

// noDigest matches no record, where an empty list would be no condition at all.
const noDigest = "none"

// underEachKey gives the digests of values under the key of each tenant that
// the caller sees.
func (s *service) underEachKey(ctx context.Context, c api.Caller, digest func(vault.Key, string) string, values ...string) ([]string, error) {
	names, err := tenants(ctx, s.Bus, c.Tenant)
	digests := []string{noDigest}
	for _, tenant := range names {
		for _, value := range values {
			digests = append(digests, digest(s.Vault.Root.Tenant(tenant), value))
		}
	}
	return digests, err
}

// resolve turns a filter's users into their pseudonyms.
func (s *service) resolve(ctx context.Context, c api.Caller, f *api.RecordFilter) error {
	if len(f.User) == 0 {
		return nil
	}
	refs, err := s.underEachKey(ctx, c, vault.Key.UserRef, f.User...)
	if len(f.UserRef) > 0 { // both must match
		refs = slices.DeleteFunc(refs, func(ref string) bool { return ref != noDigest && !slices.Contains(f.UserRef, ref) })
	}
	f.UserRef, f.User = refs, nil
	return err
}

func (s *service) search(ctx context.Context, c api.Caller, req api.SearchRequest) (api.Page, error) {
	if req.Limit < 0 || req.Limit > maxPage {
		return api.Page{}, api.Errorf(http.StatusBadRequest, "limit is from 1 to %d", maxPage)
	}
	if err := s.resolve(ctx, c, &req.RecordFilter); err != nil {
		return api.Page{}, err
	}
	page, _, err := s.page(ctx, lake.Search{
		Scope: lake.ScopeOf(c), Filter: req.RecordFilter, Before: req.Before, After: req.After,
		OldestFirst: req.After != "", Limit: cmp.Or(req.Limit, 100),
	})
	return page, err
}

var errPageFull = errors.New("the page is full")

// page reads up to the search's limit, with the sealed content of each record
// if it asks for that.
func (s *service) page(ctx context.Context, search lake.Search) (page api.Page, sealed [][]byte, err error) {
	const maxBytes = 32 << 20
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	limit, size := search.Limit, 0
	search.Limit++
	err = s.lake.Search(ctx, search, func(r *api.Record, content []byte) error {
		if len(page.Records) == limit || size > maxBytes {
			page.Next = page.Records[len(page.Records)-1].Cursor
			return errPageFull
		}
		page.Records, sealed, size = append(page.Records, *r), append(sealed, content), size+len(content)
		return nil
	})
	if errors.Is(err, errPageFull) {
		err = nil
	}
	return page, sealed, unavailable(err)
}

func (s *service) count(ctx context.Context, c api.Caller, req api.CountRequest) (api.Counts, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	if err := s.resolve(ctx, c, &req.RecordFilter); err != nil {
		return api.Counts{}, err
	}
	counts, err := s.lake.Count(ctx, lake.ScopeOf(c), req)
	return counts, unavailable(err)
}

// export reads a page at a time, so a slow reader holds no query open.
func (s *service) export(ctx context.Context, c api.Caller, req api.ExportRequest, w *api.Writer) error {
	format, ok := export.Formats[cmp.Or(req.Format, "jsonl")]
	if !ok || req.Limit < 0 {
		return api.Errorf(http.StatusBadRequest, "format is jsonl, csv or ocsf, and limit is not negative")
	}
	if err := s.resolve(ctx, c, &req.RecordFilter); err != nil {
		return err
	}
	w.ContentType = format.ContentType
	if req.After == "" { // so that a resumed export can be appended
		if _, err := w.Write([]byte(format.Header)); err != nil {
			return err
		}
	}
	search := lake.Search{Scope: lake.ScopeOf(c), Filter: req.RecordFilter, After: req.After, OldestFirst: true, Limit: exportPage}
	for written := 0; ; {
		if req.Limit > 0 {
			search.Limit = min(exportPage, req.Limit-written)
		}
		page, _, err := s.page(ctx, search)
		if err != nil {
			return err
		}
		for i := range page.Records {
			if err := format.Write(w, &page.Records[i]); err != nil {
				return err
			}
		}
		if written += len(page.Records); page.Next == "" || written == req.Limit {
			return nil
		}
		search.After = page.Next
	}
}

func (s *service) impact(ctx context.Context, c api.Caller, req api.ImpactRequest) (api.Exposure, error) {
	if (req.Source == "") == (req.Value == "") || req.Offset < 0 || len(req.Source) > 4096 {
		return api.Exposure{}, api.Errorf(http.StatusBadRequest, "give either a source, of at most 4096 bytes, or a value; offset is not negative")
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	needle := lake.Needle{Source: req.Source}
	if req.Value != "" {
		value := provenance.IndexedAs(strings.TrimSpace(req.Value))
		if value == "" {
			return api.Exposure{}, api.Errorf(http.StatusBadRequest, "the value must be one e-mail address, link, host, or id with both letters and digits; nothing else is indexed")
		}
		// The answer says something about content, so the question is on record.
		meta := actOf(c, cmp.Or(c.Tenant, record.Instance), record.TypeValueSought)
		meta.Target = s.Vault.Root.Tenant(meta.Tenant).Value(value)
		err := s.Journal.Note(ctx, &meta)
		if err == nil {
			needle.ValueDigests, err = s.underEachKey(ctx, c, vault.Key.Value, value)
		}
		if err != nil {
			return api.Exposure{}, err
		}
	}
	exposure, err := s.lake.Impact(ctx, lake.ScopeOf(c), needle, req.From, req.Offset)
	return exposure, unavailable(err)
}

func actOf(c api.Caller, tenant string, kind events.Type) record.Meta {
	meta := record.New(tenant, kind, time.Now())
	meta.Actor, meta.KeyID = c.Name, c.KeyID
	return meta
}
