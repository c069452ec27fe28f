package toolgate

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

// maxAudited is how much of an argument that is kept in the clear is kept.
const maxAudited = 256

// call is the judging of one tool call.
type call struct {
	*step.Step
	id, name string
	// tool stands in for one that the policy lacks, so that observe mode can let it pass.
	tool *policy.Tool
	// sent are the arguments as the model wrote them, and arguments those that will run.
	sent, arguments []byte
	values          map[string]any // arguments, decoded
	fingerprint     string

	entry *action.Entry
	// rejoined means that id is not the event's, but that of an action which was held.
	rejoined bool
	// waited means that the call was held before, and counted then.
	waited bool

	facts    *policy.Facts
	checked  provenance.Checked
	planStep int
	twins    *action.Twins
	charges  []budget.Charge
	// tripping is a rule that refused the call and wants the session's breaker tripped.
	tripping *policy.Rule
}

func judgeCall(s *step.Step) error {
	c, err := readCall(s)
	if err != nil {
		return err
	}
	c.CheckSwitches(c.marks()...)
	c.CheckBreaker()
	if settled, err := c.recognize(); settled || err != nil {
		return err
	}
	if err := c.check(); err != nil {
		return err
	}
	if err := c.conclude(); err != nil {
		return err
	}
	c.remember()
	return c.strike()
}

// readCall decodes the call and puts it on record.
func readCall(s *step.Step) (*call, error) {
	data, err := step.Data[events.ToolCall](s)
	if err != nil {
		return nil, err
	}
	if data.Arguments == nil || string(data.Arguments) == "null" {
		data.Arguments = []byte("{}")
	}
	c := &call{Step: s, id: data.ActionID, name: data.Tool, sent: data.Arguments}
	if c.arguments = c.sent; c.restores() {
		if c.arguments, err = screen.Restored(s, c.sent); err != nil {
			return nil, err
		}
	}
	if c.values, err = decodeObject(c.arguments); err != nil {
		return nil, err
	}
	c.fingerprint = s.Key.Digest("call", c.name, jsonv.Canonical(c.values))
	c.rejoin()
	if c.tool = s.Policy.Lookup(c.name, s.Event.Tenant); c.tool == nil {
		c.tool = unknownTool(screen.Name(s, c.name))
	} else {
		s.Meta.Effect, s.Meta.Risk = string(c.tool.Effect), string(c.tool.Risk)
	}
	s.Meta.Tool, s.Meta.ActionID, s.Meta.ArgsDigest = c.tool.Name, screen.Spelled(s, "", c.id), c.fingerprint
	s.Verdict.Arguments, s.Content.Arguments = c.arguments, screen.Arguments(s, c.arguments)
	// A value that the model knows by a token goes on record as the token.
	sent := c.values
	if !bytes.Equal(c.sent, c.arguments) {
		sent, _ = decodeObject(c.sent) // it has the shape of the arguments
	}
	for _, name := range c.tool.Audit {
		if value, ok := sent[name]; ok {
			if s.Meta.Audit == nil {
				s.Meta.Audit = map[string]string{}
			}
			text := screen.Spelled(s, name, jsonv.Text(value))
			s.Meta.Audit[name] = clip.Text(text, maxAudited)
		}
	}
	return c, nil
}

func decodeObject(data []byte) (map[string]any, error) {
	value, err := jsonv.Decode(data)
	object, _ := value.(map[string]any)
	return object, err
}

// unknownTool assumes the worst of a tool that the policy does not describe.
func unknownTool(name string) *policy.Tool {
	return &policy.Tool{Tool: provenance.Tool{Effect: provenance.Irreversible}, Name: name, Risk: policy.Forbidden, Timeout: policy.DefaultTimeout}
}

func (c *call) marks() []kill.Mark {
	marks := []kill.Mark{{Scope: kill.Tool, Target: c.name}, {Scope: kill.Server, Target: c.tool.Server}}
	if c.tool.Effect.Writes() {
		marks = append(marks, kill.Mark{Scope: kill.Writes})
	}
	if c.tool.Sends() {
		marks = append(marks, kill.Mark{Scope: kill.Egress})
	}
	return marks
}

// recognize finds the call's action, and reports whether that settles the call.
func (c *call) recognize() (settled bool, err error) {
	key := action.Key(c.Key, c.id, c.UserRef)
	if !c.isFreshRead() {
		if c.entry, err = action.Load(c.Ledger, key); err != nil {
			return false, err
		}
	}
	bound := c.Session.Reads[readKey(c.Step, c.id)].Fingerprint
	if c.entry != nil {
		bound, c.waited = c.entry.Fingerprint, c.entry.Approval.Open()
	} else {
		c.entry = action.New(c.Step, key)
		c.entry.ID, c.entry.Tool, c.entry.Fingerprint = c.Meta.ActionID, c.tool.Name, c.fingerprint
	}
	c.entry.Effect, c.entry.Risk = c.tool.Effect, c.tool.Risk
	// A retry of the event that released a write is a duplicate even after a
	// failure, or once its tokens stand for other values: only a new event is judged again.
	releasedBefore := c.First != nil && c.First.Allowed() && c.entry.Claim.Attempt > 0
	switch {
	case cmp.Or(bound, c.fingerprint) != c.fingerprint && !releasedBefore:
		c.waited = false
		c.Stop(events.CodeActionMismatch, "action-id", "This action_id belongs to a call with other arguments or another tool. A new action needs a new action_id.")
		if c.First == nil {
			c.count()
			return true, c.strike()
		}
	case c.entry.Claimed() || releasedBefore:
		c.Duplicate()
		c.Verdict.Action = c.entry.Status(c.Now)
		if !c.Refused() {
			c.Verdict.Action.Result = c.entry.Result(c.Sealer)
			overheard(c.Step, c.tool)
		}
	case c.First == nil:
		return false, nil
	}
	return true, nil
}

// overheard notes that the model reads the result of a call which another session
// may have made. The tool counts as called where that forbids something, and not
// where that permits.
func overheard(s *step.Step, tool *policy.Tool) {
	s.Change.Tainted, s.Change.Read = true, s.Change.Read.Max(tool.Returns)
	forbids := func(q policy.Sequence) bool { return slices.Contains(q.After, tool.Name) }
	permits := func(q policy.Sequence) bool { return slices.Contains(q.Require, tool.Name) }
	if slices.ContainsFunc(s.Policy.Sequences, forbids) && !slices.ContainsFunc(s.Policy.Sequences, permits) {
		s.Change.Called = append(s.Change.Called, tool.Name)
	}
}

// readKey is where a session keeps a call that needs no ledger entry.
func readKey(s *step.Step, actionID string) string { return action.IDDigest(s.Key, actionID) }
