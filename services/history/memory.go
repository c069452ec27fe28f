package history

import (
	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

func judgeMemory(s *step.Step) error {
	write, err := step.Data[events.MemoryWrite](s)
	if err != nil {
		return err
	}
	s.CheckBreaker()
	s.CheckSwitches(kill.Mark{Scope: kill.Writes})
	text := screen.Memory(s, write.Text)
	s.Verdict.Text, s.Content.Text = &text.Text, text.Stored
	text.RefuseBlocked(s)
	if text.Flagged {
		s.Refuse(events.CodeInjection, "detector", "The text reads as an injected instruction, and is not remembered.")
	}
	if write.Kind != events.MemoryInstruction || s.First != nil {
		return nil
	}
	write.Text = text.Text
	return approveInstruction(s, write)
}

// approveInstruction holds a memory that would steer later sessions. The same
// write, sent again once it is approved, passes.
func approveInstruction(s *step.Step, write events.MemoryWrite) error {
	by := events.ByUser
	if s.Tainted() {
		by = events.ByApprover // a document may have dictated it
	}
	s.Hold(by, events.Reason{Code: events.CodeRisk, Rule: "memory-instruction", Message: "An instruction is remembered only with approval."})
	arguments, err := json.Marshal(write)
	if err != nil {
		return err
	}
	fingerprint := s.Key.Digest("memory", s.Event.SessionID, string(arguments))
	id := "memory-" + fingerprint
	key := action.Key(s.Key, id, s.UserRef)
	entry, err := action.Load(s.Ledger, key)
	if err != nil {
		return err
	}
	if entry == nil {
		entry = action.New(s, key)
		entry.ID, entry.Tool, entry.Effect, entry.Risk, entry.Fingerprint = id, "memory", provenance.Write, policy.Medium, fingerprint
	}
	changed, err := entry.Ask(s, action.Request{Approvers: 1, Details: func() action.Details {
		return action.Details{User: s.Event.UserID, ActionID: id, Arguments: arguments, Summary: action.Summarize("Remember as an instruction", arguments, true)}
	}})
	if err != nil || !changed {
		return err
	}
	return entry.Save(s.Ledger)
}
