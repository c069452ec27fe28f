package lake

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
)

// Search says which records to read.
type Search struct {
	Scope  Scope
	Filter api.RecordFilter
	// Before and After are cursors.
	Before, After string
	OldestFirst   bool
	Limit         int
	// Sealed asks for each record's sealed content.
	Sealed bool
}

// Search visits the records that match. What it reports of each is the leaf,
// and not the copies in the columns.
func (l *Lake) Search(ctx context.Context, s Search, visit func(r *api.Record, sealed []byte) error) error {
	w, err := s.Scope.where(s.Filter)
	if err != nil {
		return err
	}
	if err := s.Scope.past(w, "<", s.Before); err != nil {
		return err
	}
	if err := s.Scope.past(w, ">", s.After); err != nil {
		return err
	}
	direction, content := " DESC", "''"
	if s.OldestFirst {
		direction = ""
	}
	if s.Sealed {
		content = "content"
	}
	sql := fmt.Sprintf("SELECT batch, toString(tenant), seq, leaf, %s FROM interlock.audit%s ORDER BY %s%s LIMIT %d",
		content, w, strings.Join(s.Scope.order(), direction+", "), direction, s.Limit)
	var (
		batch, seq   uint64
		tenant       string
		leaf, sealed []byte
	)
	return l.Each(ctx, sql, w.params, []any{&batch, &tenant, &seq, &leaf, &sealed}, func() error {
		r := &api.Record{Cursor: s.Scope.cursor(batch, tenant, seq), Seq: seq}
		if json.Unmarshal(leaf, &r.Meta) != nil || r.Tenant != tenant {
			return api.Errorf(http.StatusConflict, "the record with seq %d is damaged; run interlock verify", seq)
		}
		return visit(r, sealed)
	})
}
