package lake_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
)

func TestImpactPagesByFirstReadingHoweverManyRead(t *testing.T) {
	l, _ := laketest.New(t)
	const sessions = 250
	start := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	// Each session reads once in order, and then again and again in reverse.
	rounds := map[string]int{"few": 2, "many": 50}
	batch := lake.Batch{Number: 1}
	for source, rounds := range rounds {
		for n := range sessions * rounds {
			session := n
			if n >= sessions {
				session = sessions - 1 - n%sessions
			}
			for _, tenant := range []string{source, source + " too"} {
				batch.Rows = append(batch.Rows, lake.Row{Tenant: tenant, Seq: int64(n), Leaf: fmt.Appendf(nil,
					`{"time":%q,"session_id":"s%d","sources":[{"id":%q}]}`, start.Add(time.Duration(n)*time.Microsecond).Format(time.RFC3339Nano), session, source)})
			}
		}
	}
	if err := l.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	for source := range rounds {
		next := sessions - 1
		for offset := 0; offset <= 300; offset += 100 {
			page, err := l.Impact(t.Context(), lake.Scope{Tenant: source}, lake.Needle{Source: source}, time.Time{}, offset)
			if err != nil || page.Total != sessions || len(page.Sessions) != min(100, next+1) {
				t.Fatalf("%s from %d: %d of %d sessions, %v", source, offset, len(page.Sessions), page.Total, err)
			}
			for _, e := range page.Sessions {
				if e.Tenant != source || e.SessionID != fmt.Sprint("s", next) || e.Seq != uint64(next) {
					t.Fatalf("%s from %d: got %+v, want session %d", source, offset, e, next)
				}
				next--
			}
		}
		if all, err := l.Impact(t.Context(), lake.Scope{All: true}, lake.Needle{Source: source}, time.Time{}, 0); err != nil || all.Total != 2*sessions || len(all.Sessions) != 100 {
			t.Errorf("%s, in two tenants: %d of %d sessions, %v", source, len(all.Sessions), all.Total, err)
		}
	}
}
