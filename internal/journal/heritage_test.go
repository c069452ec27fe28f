package journal

import (
	"bytes"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

func TestHeritageHoldsOnlyNewProvenance(t *testing.T) {
	j := New(bustest.Connect(t, bustest.Start(t, bus.Sizing{})))
	hear := func(token, text string) (delta provenance.Delta) {
		err := j.Update(t.Context(), home, func(txn *Txn) error {
			state, err := txn.Session(token)
			if err != nil {
				return err
			}
			delta = provenance.Tracker{State: &state.Provenance}.User(text, nil)
			return txn.Append(new(record.New("tenant", "test", time.Now())), &session.Change{Provenance: delta}, nil)
		})
		if err != nil {
			t.Fatal(err)
		}
		return delta
	}
	take := func(taken uint64) *session.Change {
		heritage, err := j.Heritage(t.Context(), home, "parent", taken, func(s *session.State) *session.Change { return s.HandOn("parent", session.Owner{}) })
		if err != nil {
			t.Fatal(err)
		}
		return heritage
	}
	hear("other", "hello")
	hear("parent", "my orders are A-1001, A-1002 and A-1003")
	first := take(0)
	if again := take(first.Taken); len(first.Provenance) == 0 || len(again.Provenance) > 0 {
		t.Errorf("took %d bytes, and then %d", len(first.Provenance), len(again.Provenance))
	}
	if added := hear("parent", "also A-1004"); !bytes.Equal(take(first.Taken).Provenance, added) {
		t.Error("the heritage is not what the parent has added")
	}
	// The parent has no record there, as after a trim.
	if !bytes.Equal(take(first.Taken-1).Provenance, take(0).Provenance) {
		t.Error("with records missing, the heritage must be whole")
	}
}
