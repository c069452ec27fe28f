package toolgate

import (
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
)

// conclude asks for the approval that the holds need, and releases a call that
// nothing stands against.
func (c *call) conclude() error {
	request := action.Request{Approvers: c.tool.Approvers, Details: c.details, DryRun: c.dryRun}
	if c.facts != nil {
		request.ResourceVersion = c.resourceVersion()
	}
	changed, err := c.entry.Ask(c.Step, request)
	switch {
	case err != nil:
		return err
	case c.Verdict.Approval != nil:
		c.Verdict.Action = c.entry.Status(c.Now)
	case !c.Proceeds():
	case c.tool.Run != nil:
		changed, err = true, c.releaseToGate()
	case c.tool.Effect.Writes():
		changed, err = true, c.claim(time.Duration(c.tool.Timeout))
	default:
		err = c.releaseRead()
	}
	if err != nil || !changed {
		return err
	}
	if c.isFreshRead() { // it is held, and only what was read can be put
		if _, err := c.Ledger.Get(c.entry.Key); err != nil {
			return err
		}
	}
	return c.entry.Save(c.Ledger)
}

// details are what an approver sees.
func (c *call) details() action.Details {
	d := action.Details{
		User: c.Event.UserID, ActionID: c.id, Arguments: c.arguments, Origins: c.Meta.Origins, Targets: map[string]string{},
		// The summary comes back in the verdict, where the model may read it.
		Summary: action.Summarize(c.tool.Name, screen.Shown(c.Step, c.sent), c.tool.Effect != provenance.Irreversible),
	}
	for _, field := range c.tool.Targets {
		if name, _, _ := strings.Cut(field, "."); c.values[name] != nil {
			d.Targets[name] = jsonv.Text(c.values[name])
		}
	}
	return d
}

// ran notes in the session that the call is released. From here on the model
// may have read its result.
func (c *call) ran() {
	c.Change.Tainted, c.Change.Read = true, c.Change.Read.Max(c.tool.Returns)
	if !c.Session.Past.Called[c.tool.Name] || c.Event.Edge.Standing {
		c.Change.Called = append(c.Change.Called, c.tool.Name)
	}
	c.Learn(c.checked.Call.Wrote)
}

func (c *call) releaseRead() error {
	c.ran()
	c.Change.Reads = map[string]session.Read{
		readKey(c.Step, c.id): {Tool: c.tool.Name, Fingerprint: c.fingerprint, Call: c.checked.Call, Charges: c.paid(), ReleasedAt: c.Now},
	}
	c.Verdict.Action = &events.Action{State: events.Executing, Attempt: 1, IdempotencyKey: c.entry.IdempotencyKey(c.Key), ReleasedTo: c.Event.ID}
	return budget.Pay(c.Ledger, c.paid(), c.Now)
}

// claim releases the action through the ledger, and so only once.
func (c *call) claim(timeout time.Duration) error {
	c.ran()
	e := c.entry
	c.Releases = true
	e.Call, e.SessionID, e.AgentID = c.checked.Call, c.Event.SessionID, c.Event.AgentID
	if e.SealedDetails == nil {
		if err := e.Describe(c.Sealer, &action.Details{User: c.Event.UserID, ActionID: c.id}); err != nil {
			return err
		}
	}
	if c.tool.Effect.Writes() {
		if c.planStep > 0 {
			c.Change.Spent, c.Change.SpentBy = c.planStep, readKey(c.Step, c.id)
		}
		if err := c.joinTwins(); err != nil {
			return err
		}
	}
	err := e.Release(c.Ledger, c.Key, c.Event.ID, c.paid(), c.Now, timeout)
	c.Verdict.Action = e.Status(c.Now)
	return err
}

func (c *call) joinTwins() (err error) {
	if c.twins == nil { // observe mode lets pass what the checks gave up on
		if c.twins, err = action.FindTwins(c.Ledger, c.entry); err != nil {
			return err
		}
	}
	return c.twins.Join(c.Ledger, c.entry)
}

// paid are the charges that cost something now; seconds are paid with the result.
func (c *call) paid() []budget.Charge {
	var paid []budget.Charge
	for _, charge := range c.charges {
		if !charge.Amount.IsZero() {
			paid = append(paid, charge)
		}
	}
	return paid
}
