package journal

import (
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/record"
)

func TestADecisionThatCouldNotReadIsNotRecorded(t *testing.T) {
	b, home := bustest.New(t), bus.HomeOf("tenant")
	// No request can be made of a key that is not UTF-8.
	for _, key := range []string{"\xff", "readable"} {
		err := New(b).Update(t.Context(), home, func(txn *Txn) error {
			_, _ = txn.Get(key) // a judge turns the error into a refusal
			meta := record.New("tenant", record.TypeKill, time.Now())
			return txn.Append(&meta, nil, nil)
		})
		stored, _ := b.Last(t.Context(), home.Stream(), home.Records())
		if readable := key == "readable"; (err == nil) != readable || (stored.Seq > 0) != readable {
			t.Errorf("%q: got %v, and the record %d", key, err, stored.Seq)
		}
	}
}
