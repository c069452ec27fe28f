package pipeline

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
)

// trial is the judging of one event, over however many conflicts it meets.
type trial struct {
	*service
	ctx   context.Context
	home  bus.Home
	token string // the session's
	// given is the part of the input that stays the same.
	given   step.Input
	lookups map[outcall.Request]lookup
	dryRun  *api.DryRun
	// unrecordable is set once the judge's record has proved too large.
	unrecordable bool
	outcome      *step.Outcome
}

type lookup struct {
	value any
	err   error
}

func (s *service) judge(ctx context.Context, e *step.Event) (*step.Outcome, error) {
	key := s.Vault.Root.Tenant(e.Tenant)
	t := &trial{service: s, ctx: ctx, home: bus.HomeOf(e.Tenant), token: key.Session(e.SessionID)}
	t.given = step.Input{Event: e, MaxRisk: policy.Risk(s.Config.MaxRisk), Key: key, UserRef: key.UserRef(e.UserID), Lookup: t.lookup, Sandbox: t}
	var err error
	if t.given.Sealer, err = s.Vault.Sealer(ctx, t.given.UserRef); err != nil {
		return nil, err
	}
	if t.given.Heritage, err = t.heritage(); err != nil {
		return nil, err
	}
	err = s.Journal.Update(ctx, t.home, t.decide)
	if t.unrecordable = errors.Is(err, journal.ErrTooLarge); t.unrecordable {
		err = s.Journal.Update(ctx, t.home, t.decide)
	}
	if err != nil {
		return nil, err
	}
	s.View.Tally.Add(e.Tenant, t.outcome.Marks, e.Received)
	s.trip(ctx, t.outcome.Trips)
	return t.outcome, nil
}

// heritage reads what the parent session hands on: at first, and again with each
// message to a sub-agent. It takes one lock at a time, since lines may cross.
func (t *trial) heritage() (*session.Change, error) {
	e := t.given.Event
	if e.ParentSession == "" || e.ParentSession == e.SessionID {
		return nil, nil
	}
	var due bool
	var taken uint64
	err := t.Journal.Read(t.ctx, t.home, t.token, func(own *session.State) { due, taken = own.Inherits(e.ParentSession, e.Type), own.Taken })
	if err != nil || !due {
		return nil, err
	}
	return t.Journal.Heritage(t.ctx, t.home, t.given.Key.Session(e.ParentSession), taken, func(parent *session.State) *session.Change {
		return parent.HandOn(e.ParentSession, session.Owner{UserRef: t.given.UserRef, Agent: e.AgentID})
	})
}

func (t *trial) decide(txn *journal.Txn) error {
	in, err := t.load(txn)
	if err != nil {
		return err
	}
	if t.unrecordable {
		t.outcome = step.Fail(in)
	} else if t.outcome, err = step.Decide(in, t.judges[in.Event.Type]); err != nil {
		return err
	}
	o := t.outcome
	if o.Unrecorded {
		return nil
	}
	if !o.LedgerStands() {
		txn.Discard()
	} else if o.Releases {
		txn.Fence(t.spared)
	}
	if id := trace.SpanContextFromContext(t.ctx).TraceID(); id.IsValid() {
		o.Meta.TraceID = id.String()
	}
	o.Meta.LatencyMicros = time.Since(in.Event.Received).Microseconds()
	kept := record.Kept{Content: o.Content}
	if o.Meta.Original {
		kept.Original = in.Event.Data
	}
	sealed, err := vault.SealJSON(in.Sealer, o.Meta.ID, &kept)
	if err != nil {
		return err
	}
	return txn.Append(&o.Meta, &o.Change, sealed)
}

// spared reports whether the switches up to an act let the release go on.
func (t *trial) spared(act uint64) bool {
	control, err := t.View.Current(t.ctx, act)
	if err != nil {
		return false
	}
	_, stopped := control.Switches.Stopping(t.given.Event.Tenant, t.outcome.Marks, time.Now())
	return !stopped
}

func (t *trial) load(txn *journal.Txn) (in step.Input, err error) {
	in = t.given
	e := in.Event
	if in.Session, err = txn.Session(t.token); err != nil {
		return in, err
	}
	// The view is taken after the wait for the session, and has every kill that
	// the fence stands for.
	lastKill, err := txn.LastKill()
	if err != nil {
		return in, err
	}
	control, err := t.View.Current(t.ctx, lastKill)
	if err != nil {
		return in, err
	}
	if in.Policy, err = control.Policies.For(e.Tenant, e.SessionID); err != nil {
		return in, err
	}
	in.Now, in.Switches, in.Ledger = time.Now(), control.Switches, txn
	if !in.Session.Inherits(e.ParentSession, e.Type) {
		in.Heritage = nil
	}
	identity := e.Identity(in.Key)
	if answer, again := in.Session.Answered[identity.Key]; again && !in.Foreign() {
		if answer.Content != identity.Content {
			return in, api.Errorf(http.StatusConflict, "an event with this source and id was already sent with other content; give each event an id of its own")
		}
		in.First, in.FirstSources, err = t.recall(answer.Seq)
	}
	return in, err
}

// recall reads the verdict and the context items that the record at seq holds.
func (t *trial) recall(seq uint64) (*events.Verdict, []record.Source, error) {
	stored, err := t.Steps.Next(t.ctx, t.home.Stream(), t.home.Session(t.token), seq-1)
	if err != nil {
		return nil, nil, err
	}
	if stored.Seq == 0 {
		// A trim leaves a later snapshot, so this came from a leader that was deposed.
		return nil, nil, errors.New("the server that answered is behind the session")
	}
	if stored.Seq != seq {
		return nil, nil, api.Errorf(http.StatusConflict, "an event with this source and id was answered too long ago to answer again")
	}
	r, err := record.Decode(stored.Data)
	if err != nil {
		return nil, nil, err
	}
	meta, err := r.Meta()
	if err != nil {
		return nil, nil, err
	}
	// Erased content leaves the decision, without its words.
	content, _ := vault.OpenJSON[record.Content](t.given.Sealer, meta.ID, r.Sealed)
	return step.Recall(&meta, &content), meta.Sources, nil
}

func (t *trial) lookup(r outcall.Request) (any, error) {
	found, ok := t.lookups[r]
	if !ok {
		found.value, found.err = outcall.Get(t.ctx, r)
		if t.lookups == nil {
			t.lookups = map[outcall.Request]lookup{}
		}
		t.lookups[r] = found
	}
	return found.value, found.err
}
