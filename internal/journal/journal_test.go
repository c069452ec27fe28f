package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
)

var home = bus.HomeOf("tenant")

// countCall adds one to a session's calls, and to an entry if key is set.
func countCall(txn *Txn, token, key string) error {
	state, err := txn.Session(token)
	if err != nil {
		return err
	}
	if key != "" {
		count, err := ledger.Decode[int](txn.Get(key))
		if count == nil {
			count = new(0)
		}
		if err := errors.Join(err, ledger.Store(txn, key, new(*count+1))); err != nil {
			return err
		}
	}
	meta := record.New("tenant", "test", time.Now())
	return txn.Append(&meta, &session.Change{Turn: &session.Turn{Calls: state.Turn.Calls + 1}}, nil)
}

func callsOf(t *testing.T, j *Journal, token string) (calls int) {
	t.Helper()
	if err := j.Read(t.Context(), home, token, func(s *session.State) { calls = s.Turn.Calls }); err != nil {
		t.Fatal(err)
	}
	return calls
}

// Enough writers at once to fill batches, on two replicas whose batches conflict.
func TestReplicasLoseNoUpdate(t *testing.T) {
	server := bustest.Start(t, bus.Sizing{})
	replicas := []*Journal{New(bustest.Connect(t, server)), New(bustest.Connect(t, server))}
	const sessions, each = 40, 6
	var writers sync.WaitGroup
	for i := range sessions * each {
		token, key := fmt.Sprint("s", i/each), ""
		if i%each == 0 {
			key = "shared"
		}
		writers.Go(func() {
			if err := replicas[i%2].Update(t.Context(), home, func(txn *Txn) error { return countCall(txn, token, key) }); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	for _, j := range append(replicas, New(bustest.Connect(t, server))) {
		for i := range sessions {
			if calls := callsOf(t, j, fmt.Sprint("s", i)); calls != each {
				t.Fatalf("session %d has %d calls, want %d", i, calls, each)
			}
		}
	}
	if count, err := ledger.Decode[int](replicas[0].Find(t.Context(), "tenant", "shared")); err != nil || *count != sessions {
		t.Fatalf("the entry counts %v (%v), want %d", *count, err, sessions)
	}
}

func TestDecisionThatAppendsNothingSeesCurrentState(t *testing.T) {
	server := bustest.Start(t, bus.Sizing{})
	stale, other := New(bustest.Connect(t, server)), New(bustest.Connect(t, server))
	for _, j := range []*Journal{stale, other} {
		if err := j.Update(t.Context(), home, func(txn *Txn) error { return countCall(txn, "s", "") }); err != nil {
			t.Fatal(err)
		}
	}
	seen := 0
	err := stale.Update(t.Context(), home, func(txn *Txn) error {
		state, err := txn.Session("s")
		seen = state.Turn.Calls
		return err
	})
	if err != nil || seen != 2 {
		t.Fatalf("saw %d calls (%v), want 2", seen, err)
	}
}

func TestEntriesAreReadAtOneMoment(t *testing.T) {
	server := bustest.Start(t, bus.Sizing{})
	reader, writer := New(bustest.Connect(t, server)), New(bustest.Connect(t, server))
	var first []byte
	runs := 0
	err := reader.Update(t.Context(), home, func(txn *Txn) (err error) {
		if first, err = txn.Get("first"); err != nil {
			return err
		}
		if runs++; runs == 1 {
			err = writer.Update(t.Context(), home, func(txn *Txn) error { return countCall(txn, "w", "first") })
		}
		_, second := txn.Get("second")
		meta := record.New("tenant", "test", time.Now())
		return errors.Join(err, second, txn.Append(&meta, nil, nil))
	})
	if err != nil || first == nil {
		t.Fatalf("the decision stood on an entry that had changed (%v)", err)
	}
}

func TestNothingIsAppendedPastItsDeadline(t *testing.T) {
	j := New(bustest.New(t))
	ctx, cancel := context.WithCancel(t.Context())
	err := j.Update(ctx, home, func(txn *Txn) error {
		defer cancel()
		return countCall(txn, "s", "")
	})
	if !errors.Is(err, context.Canceled) || callsOf(t, j, "s") != 0 {
		t.Fatalf("got %v, and %d calls", err, callsOf(t, j, "s"))
	}
}

func TestKillDuringADecision(t *testing.T) {
	server := bustest.Start(t, bus.Sizing{})
	gate, control := New(bustest.Connect(t, server)), New(bustest.Connect(t, server))
	killed := errors.New("killed")
	for i, spared := range []bool{true, false} {
		token, act, runs := fmt.Sprint("s", i), uint64(10+i), 0
		err := gate.Update(t.Context(), home, func(txn *Txn) error {
			runs++
			if seen, err := txn.LastKill(); err != nil || seen == act {
				return errors.Join(err, killed)
			}
			txn.Fence(func(uint64) bool { return spared })
			return errors.Join(countCall(txn, token, "key"), control.MoveFence(t.Context(), home.Shard, act))
		})
		if spared && (err != nil || runs != 1 || callsOf(t, gate, token) != 1) {
			t.Fatalf("a kill of something else: %v, after %d decisions", err, runs)
		}
		if !spared && (!errors.Is(err, killed) || callsOf(t, gate, token) != 0) {
			t.Fatalf("a release got past its kill: %v", err)
		}
	}
}
