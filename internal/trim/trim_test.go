package trim

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/memory"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/watermark"
)

var home = bus.HomeOf("shop")

// rig is a trimmer with no horizon, so all that the lake holds is due.
type rig struct {
	Trimmer
	t *testing.T
}

func newRig(t *testing.T, size bus.Sizing) rig {
	b := bustest.Connect(t, bustest.Start(t, size))
	return rig{Trimmer{Bus: b, Journal: journal.New(b)}, t}
}

func (r rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// span returns the stream's first and last sequence.
func (r rig) span() (first, last uint64) {
	stream, err := r.Bus.JS.Stream(r.t.Context(), home.Stream())
	r.check(err)
	return stream.CachedInfo().State.FirstSeq, stream.CachedInfo().State.LastSeq
}

// sink says that the lake holds all so far, and returns how far that is.
func (r rig) sink() uint64 {
	_, last := r.span()
	mark, err := watermark.Read(r.t.Context(), r.Bus)
	r.check(err)
	msg, err := mark.Replace(watermark.Mark{Held: watermark.Positions{home.Stream(): last}})
	r.check(err)
	_, err = r.Bus.Append(r.t.Context(), msg)
	r.check(err)
	return last
}

func (r rig) trim() { r.check(r.Once(r.t.Context(), time.Now())) }

// call counts a call in a session and on a budget, and notes a read.
func call(ctx context.Context, j *journal.Journal, token string) error {
	return j.Update(ctx, home, func(txn *journal.Txn) error {
		state, err := txn.Session(token)
		if err != nil {
			return err
		}
		meta := record.New("shop", events.TypeToolCall, time.Now())
		meta.Decision = events.Allow
		change := &session.Change{Turn: &session.Turn{Calls: state.Turn.Calls + 1}, Reads: map[string]session.Read{"r": {Fingerprint: "f"}}}
		if !state.Opened() {
			change.Owner, change.Tainted = &session.Owner{UserRef: token}, true
		}
		return errors.Join(budget.Pay(txn, []budget.Charge{one}, time.Now()), txn.Append(&meta, change, make([]byte, 600)))
	})
}

var one = budget.Charge{Account: "budget.all", Amount: decimal.NewFromInt(1)}

// state reads a session as a process that has just started does.
func (r rig) state(token string) (state session.State) {
	r.check(journal.New(r.Bus).Read(r.t.Context(), home, token, func(s *session.State) { state = *s }))
	return state
}

func (r rig) find(key string) ([]byte, error) { return r.Journal.Find(r.t.Context(), "shop", key) }

func TestOnlyWhatIsOldAndInTheLakeGoes(t *testing.T) {
	r := newRig(t, bus.Sizing{})
	r.check(errors.Join(call(t.Context(), r.Journal, "idle"), call(t.Context(), r.Journal, "live")))
	r.trim()
	if first, _ := r.span(); first != 1 {
		t.Fatal("trimmed what the lake does not hold")
	}
	_, old := r.span()
	between := time.Now()
	r.check(call(t.Context(), r.Journal, "live"))
	r.sink()
	r.Horizon = time.Hour
	r.trim()
	if first, _ := r.span(); first != 1 {
		t.Fatal("trimmed what is younger than the horizon")
	}
	r.check(r.Once(t.Context(), between.Add(time.Hour)))
	if first, _ := r.span(); first != old+1 {
		t.Fatalf("the stream starts at %d, want %d", first, old+1)
	}
	idle, live := r.state("idle"), r.state("live")
	if idle.Owner.UserRef != "idle" || !idle.Tainted || len(idle.Reads) != 0 || !live.Tainted || live.Turn.Calls != 2 || len(live.Reads) != 1 {
		t.Fatalf("idle: %+v\nlive: %+v", idle, live)
	}
}

func put[T any](r rig, key string, value *T) {
	r.check(r.Journal.Update(r.t.Context(), home, func(txn *journal.Txn) error {
		_, err := txn.Get(key)
		meta := record.New("shop", "test", time.Now())
		return errors.Join(err, ledger.Store(txn, key, value), txn.Append(&meta, nil, nil))
	}))
}

func TestEntriesStayWhileTheyMatter(t *testing.T) {
	r := newRig(t, bus.Sizing{})
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	want := map[string]bool{
		"action.unknown": true, "action.executing": true, "action.held": true, "action.succeeded": false, "action.failed": false,
		"twins.open": true, "twins.done": false, "breaker.on": true, "breaker.lifted": false,
		"memory.kept": true, "memory.expired": false, "memory.deleted": false, "newkind.x": true,
	}
	for _, state := range []events.ActionState{events.Unknown, events.Executing, events.Succeeded, events.Failed} {
		put(r, "action."+string(state), &action.Entry{Claim: events.Action{State: state}})
	}
	put(r, "action.held", &action.Entry{Claim: events.Action{State: events.Pending}, Approval: &action.Approval{State: api.ApprovalPending}})
	put(r, "twins.open", &action.Twins{Open: []string{"action.succeeded", "action.unknown"}})
	put(r, "twins.done", &action.Twins{Open: []string{"action.succeeded"}})
	put(r, "breaker.on", &kill.Switch{})
	put(r, "breaker.lifted", &kill.Switch{ExpiresAt: past})
	put(r, "memory.kept", &memory.Entry{Sealed: []byte("x"), ExpiresAt: future})
	put(r, "memory.expired", &memory.Entry{Sealed: []byte("x"), ExpiresAt: past})
	put(r, "memory.deleted", &memory.Entry{})
	put(r, "newkind.x", new(1))
	for per, until := range map[policy.Owner]time.Time{policy.PerUser: future, policy.PerTenant: past, policy.PerSession: time.UnixMilli(0), policy.PerTurn: time.UnixMilli(0)} {
		account := budget.Spender{}.Charge(&policy.Budget{Per: per}, one.Amount, past).Account
		put(r, account, &map[string]map[int64]int{"spent": {until.UnixMilli(): 1}})
		want[account] = per == policy.PerUser || per == policy.PerSession
	}
	r.check(r.Journal.MoveFence(t.Context(), home.Shard, 41))
	for range 2 {
		held := r.sink()
		if r.trim(); func() bool { first, _ := r.span(); return first <= held }() {
			t.Fatal("nothing was trimmed")
		}
	}
	for key, kept := range want {
		if entry, err := r.find(key); err != nil || (entry != nil) != kept {
			t.Errorf("%s is kept: %v (%v)", key, entry != nil, err)
		}
	}
	r.check(journal.New(r.Bus).Update(t.Context(), home, func(txn *journal.Txn) error {
		if act, err := txn.LastKill(); err != nil || act != 41 {
			return fmt.Errorf("the fence is at %d: %w", act, err)
		}
		return nil
	}))
}

// Two replicas decide, each with a cache that goes stale, while two trimmers run and crash.
func TestTrimsAndCrashesLoseNoDecision(t *testing.T) {
	r := newRig(t, bus.Sizing{})
	const sessions, each = 4, 20
	var deciding sync.WaitGroup
	for _, j := range []*journal.Journal{r.Journal, journal.New(r.Bus)} {
		for i := range sessions {
			deciding.Go(func() {
				for range each {
					if err := call(t.Context(), j, fmt.Sprint("s", i)); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	done, stop := context.WithCancel(t.Context())
	go func() { deciding.Wait(); stop() }()
	for round := 0; done.Err() == nil; round++ {
		r.sink()
		crashing, crash := context.WithTimeout(t.Context(), time.Duration(round%20)*time.Millisecond)
		var other sync.WaitGroup
		other.Go(func() { _ = Trimmer{Bus: r.Bus, Journal: journal.New(r.Bus)}.Once(crashing, time.Now()) })
		if round%3 == 2 {
			r.trim()
		}
		other.Wait()
		crash()
	}
	if first, _ := r.span(); first == 1 {
		t.Fatal("nothing was trimmed meanwhile")
	}
	for i := range sessions {
		if s := r.state(fmt.Sprint("s", i)); s.Turn.Calls != 2*each || !s.Tainted {
			t.Errorf("session %d: %+v", i, s)
		}
	}
	if spent, err := one.Spent(r.find, time.Now()); err != nil || spent.IntPart() != 2*sessions*each {
		t.Errorf("the budget counts %v (%v)", spent, err)
	}
}

func TestAFullStreamRecovers(t *testing.T) {
	r := newRig(t, bus.Sizing{LogBytes: 256 << 10})
	n := 0
	for ; ; n++ {
		err := call(t.Context(), r.Journal, fmt.Sprint("s", n))
		if errors.Is(err, bus.ErrFull) {
			break
		}
		r.check(err)
	}
	// Operators use up their part too.
	for full := false; !full; {
		full = r.Journal.Note(t.Context(), new(record.New("shop", "test", time.Now()))) != nil
	}
	err := r.Bus.CreateStreams(t.Context(), bus.Sizing{LogBytes: 64 << 10})
	if first, _ := r.span(); first != 1 || err == nil || !strings.Contains(err.Error(), "INTERLOCK_LOG_BYTES") {
		t.Fatalf("a lower limit left the stream starting at %d: %v", first, err)
	}
	r.check(r.Journal.MoveFence(t.Context(), home.Shard, 1))
	r.sink()
	r.trim()
	for i := range n {
		if s := r.state(fmt.Sprint("s", i)); !s.Tainted {
			t.Fatalf("session %d of %d was lost", i, n)
		}
	}
	r.check(call(t.Context(), r.Journal, "new"))
}
