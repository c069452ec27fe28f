package journal

import (
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/record"
)

func TestNoDecisionRestsOnAnOldAccount(t *testing.T) {
	const key = budget.KeyPrefix + "a"
	meta := record.New("tenant", "test", time.Now())
	for name, end := range map[string]func(*Txn, int) error{
		"it pays":            func(txn *Txn, n int) error { _ = ledger.Store(txn, key, new(n+1)); return txn.Append(&meta, nil, nil) },
		"it refuses":         func(txn *Txn, _ int) error { return txn.Append(&meta, nil, nil) },
		"it appends nothing": func(*Txn, int) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			server := bustest.Start(t, bus.Sizing{})
			stale, other := New(bustest.Connect(t, server)), New(bustest.Connect(t, server))
			for i, j := range []*Journal{stale, stale, other} {
				runs := 0
				err := j.Update(t.Context(), home, func(txn *Txn) error {
					runs++
					return countCall(txn, map[*Journal]string{stale: "s", other: "o"}[j], key)
				})
				if err != nil || runs != 1 {
					t.Fatalf("payment %d took %d runs: %v", i, runs, err)
				}
			}
			var seen []int
			err := stale.Update(t.Context(), home, func(txn *Txn) error {
				count, err := ledger.Decode[int](txn.Get(key))
				if err != nil {
					return err
				}
				seen = append(seen, *count)
				return end(txn, *count)
			})
			if err != nil || len(seen) != 2 || seen[0] != 2 || seen[1] != 3 {
				t.Fatalf("its runs saw %v, want the cached 2 and then 3: %v", seen, err)
			}
		})
	}
}
