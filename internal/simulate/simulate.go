// Package simulate decides events with no bus and a clock of its own, through
// the same judges as live traffic. It runs the test cases of a policy.
package simulate

import (
	"errors"
	"maps"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/execute"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
)

// World is one tenant's sessions and ledger. Its fields may change between events.
type World struct {
	Policy  *policy.Policy
	Tenant  string
	MaxRisk policy.Risk
	Now     time.Time
	// Resource answers every look-up; with none, a look-up fails.
	Resource any

	judges   step.Judges
	sessions map[string]*session.State
	ledger   ledger.Memory
	switches kill.Board
	events   uint64
	// running holds the actions that the gate would be running, by user and id.
	running map[[2]string]bool
}

// Nothing here is stored, so the key need not be secret.
var (
	key    vault.Key
	sealer = vault.NewSealer(key)
)

// New makes an empty world.
func New(p *policy.Policy, judges step.Judges) *World {
	return &World{
		Policy: p, Tenant: "test", MaxRisk: policy.High, Now: time.Now(),
		judges: judges, sessions: map[string]*session.State{}, ledger: ledger.Memory{}, switches: kill.Board{},
		running: map[[2]string]bool{},
	}
}

// Send decides one event, and applies the outcome.
func (w *World) Send(at events.Attributes, data events.Data) (*step.Outcome, error) {
	w.events++
	checked, err := step.Make("simulation", strconv.FormatUint(w.events, 10), at, data)
	if err != nil {
		return nil, err
	}
	pending := draft{base: w.ledger, Memory: ledger.Memory{}}
	in := step.Input{
		Event: checked.For(w.Tenant, key, w.Now), Now: w.Now, Policy: w.Policy, MaxRisk: w.MaxRisk, Session: w.session(at.SessionID),
		Switches: w.switches, Ledger: pending, Lookup: w.lookup, Key: key, UserRef: key.UserRef(at.UserID), Sealer: sealer,
	}
	if at.ParentSession != "" && in.Session.Inherits(at.ParentSession, data.EventType()) {
		in.Heritage = w.session(at.ParentSession).HandOn(at.ParentSession, session.Owner{UserRef: in.UserRef, Agent: at.AgentID})
	}
	// Nothing runs here, so the next result stands for the gate's own.
	var result events.ToolResult
	if data.EventType() == events.TypeToolResult && json.Unmarshal(in.Event.Data, &result) == nil && w.running[[2]string{at.UserID, result.ActionID}] {
		delete(w.running, [2]string{at.UserID, result.ActionID})
		in.Event.Report = &execute.Report{}
	}
	outcome, err := step.Decide(in, w.judges[data.EventType()])
	if err != nil || outcome.Unrecorded {
		return outcome, err
	}
	in.Session.Apply(&outcome.Change, w.events)
	if outcome.Effect != nil {
		w.running[[2]string{at.UserID, outcome.Effect.ActionID}] = true
	}
	for _, tripped := range outcome.Trips {
		tripped.ID = tripped.By
		w.switches.Set(tripped)
	}
	if outcome.LedgerStands() {
		maps.Copy(w.ledger, pending.Memory)
	}
	return outcome, nil
}

// Answer gives an approval, as everyone whom it needs, or rejects it.
func (w *World) Answer(approvalID string, approve bool) error {
	entryKey, _ := action.KeyOfApproval(approvalID)
	e, err := action.Load(w.ledger, entryKey)
	if e == nil || !e.Approval.Open() {
		return errors.Join(err, errors.New("no approval is waiting"))
	}
	if e.Approval.State = api.ApprovalRejected; approve {
		e.Approval.State = api.ApprovalApproved
	}
	return e.Save(w.ledger)
}

func (w *World) session(id string) *session.State {
	if w.sessions[id] == nil {
		w.sessions[id] = &session.State{}
	}
	return w.sessions[id]
}

func (w *World) lookup(outcall.Request) (any, error) {
	if w.Resource == nil {
		return nil, errors.New("the case gives no resource")
	}
	return w.Resource, nil
}

// draft holds what one decision puts, until it is known to stand.
type draft struct {
	ledger.Memory
	base ledger.Memory
}

func (d draft) Get(key string) ([]byte, error) {
	if entry, ok := d.Memory[key]; ok {
		return entry, nil
	}
	return d.base[key], nil
}

func (d draft) Peek(key string) ([]byte, error) { return d.Get(key) }
