package toolgate

import (
	"time"

	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

// maxKept is the size of the largest result that is kept for duplicates.
const maxKept = 256 << 10

// result is the judging of one tool result. Its status is recorded whatever
// becomes of its content, also under a kill switch.
type result struct {
	*step.Step
	events.ToolResult
	tool *policy.Tool
	// call is what the release noted; its zero value earns the result no trust.
	call provenance.Call
}

func judgeResult(s *step.Step) error {
	data, err := step.Data[events.ToolResult](s)
	if err != nil {
		return err
	}
	r := &result{Step: s, ToolResult: data}
	s.Meta.ActionID = screen.Spelled(s, "", r.ActionID)
	if chat := s.Event.Edge.Chat; chat != nil && chat.Unreleased != nil {
		r.ofUnreleased(chat.Unreleased)
		return nil
	}
	if report := s.Event.Report; report != nil {
		r.noteRun(report)
	} else if read, ok := s.Session.Reads[readKey(s, r.ActionID)]; ok {
		return r.ofRead(read)
	}
	entry, err := action.Load(s.Ledger, action.Key(s.Key, r.ActionID, s.UserRef))
	if err != nil {
		return err
	}
	if entry != nil && entry.Claim.Attempt > 0 {
		return r.ofWrite(entry)
	}
	s.Refuse(events.CodeUnknownAction, "action-id", "No call with this action_id was released, so it can have no result.")
	r.tool = unknownTool("")
	r.screen()
	return nil
}

func (r *result) ofRead(read session.Read) error {
	r.describe(read.Tool, read.Fingerprint)
	r.call = read.Call
	r.screen()
	r.Verdict.Action = &events.Action{State: r.Status, Attempt: 1}
	charges := r.seconds(read.ReleasedAt)
	if r.Status == events.Failed {
		charges = append(charges, budget.Reversed(read.Charges)...)
	}
	if read.Charges != nil || charges != nil {
		// A second result pays nothing, and gets nothing back.
		read.Charges, read.ReleasedAt = nil, time.Time{}
		r.Change.Reads = map[string]session.Read{readKey(r.Step, r.ActionID): read}
	}
	if r.Event.Edge.Standing {
		// It takes one result, and then no more room.
		r.Change.Reads = map[string]session.Read{readKey(r.Step, r.ActionID): {}}
	}
	return budget.Pay(r.Ledger, charges, r.Now)
}

func (r *result) ofWrite(e *action.Entry) error {
	r.describe(e.Tool, e.Fingerprint)
	before := e.Claim.State
	var charges []budget.Charge
	accepted := r.Attempt == e.Claim.Attempt || r.Attempt == 0 && e.Claim.Attempt == 1
	if e.Claim.RunByGate && r.Event.Report == nil {
		// A report of failure would free the action to run again.
		accepted = false
		r.Stop(events.CodeUnknownAction, "run", "Interlock runs this tool itself, and takes no result for it.")
	} else if !accepted {
		// A late failure of the first attempt must not free the second.
		r.Refuse(events.CodeUnknownAction, "attempt", "This result is not for the action's latest release. Give the attempt that its verdict named.")
	} else if charges, accepted = e.Settle(r.Status); !accepted {
		r.Refuse(events.CodeActionMismatch, "outcome", "The outcome of this action is already known to be another.")
	} else {
		r.call = e.Call
	}
	stored := r.screen()
	if r.Proceeds() && r.Event.SessionID != e.SessionID {
		overheard(r.Step, r.tool)
	}
	r.Verdict.Action = e.Status(r.Now)
	if !accepted || before == r.Status && (e.SealedResult != nil || stored == nil) {
		return nil
	}
	if r.Status == events.Failed && r.Session.Plan != nil {
		r.Change.Freed = readKey(r.Step, r.ActionID)
	}
	if stored != nil && len(stored) <= maxKept {
		e.KeepResult(r.Sealer, stored)
	}
	if before == events.Executing {
		charges = append(charges, r.seconds(e.ReleasedAt)...)
	}
	if err := budget.Pay(r.Ledger, charges, r.Now); err != nil {
		return err
	}
	return e.Save(r.Ledger)
}

func (r *result) describe(tool, fingerprint string) {
	if r.tool = r.Policy.Lookup(tool, r.Event.Tenant); r.tool == nil {
		r.tool = unknownTool(tool) // it has left the policy since
	}
	r.Meta.Tool, r.Meta.Effect, r.Meta.Risk, r.Meta.ArgsDigest = tool, string(r.tool.Effect), string(r.tool.Risk), fingerprint
}

// screen prepares the content for the model, and returns it as it is stored.
func (r *result) screen() []byte {
	if r.Result == nil {
		return nil
	}
	exposed, err := screen.Exposed(r.Result, r.tool.Expose, r.Status == events.Succeeded)
	if r.Result = exposed; err != nil {
		r.Stop(events.CodeInternal, "expose", "The result could not be read, so it is withheld.")
		return nil
	}
	content := screen.Result(r.Step, r.Result)
	content.RefuseBlocked(r.Step)
	r.Verdict.Result, r.Content.Result = []byte(content.Text), []byte(content.Stored)
	if r.Proceeds() {
		r.call.Earns = r.call.Earns && !r.Event.Edge.Relayed
		source := r.Meta.ResultLabel()
		r.Change.Tainted, r.Change.Read = true, r.Change.Read.Max(r.tool.Returns)
		r.Learn(r.Tracker().Result(source, r.tool.Tool, r.call, r.Status == events.Succeeded, r.Result))
	}
	return r.Content.Result
}

// seconds are the charges for the time that the tool ran.
func (r *result) seconds(releasedAt time.Time) []budget.Charge {
	var charges []budget.Charge
	for _, b := range r.tool.Budgets {
		if b.Of == policy.Seconds && !releasedAt.IsZero() {
			charges = append(charges, r.Spender().Charge(b, decimal.New(r.Now.Sub(releasedAt).Microseconds(), -6), r.Now))
		}
	}
	return charges
}
