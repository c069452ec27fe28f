package history

import (
	"cmp"
	"errors"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/memory"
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
	s.Verdict.Text, s.Content.Text, s.Content.Kind = &text.Text, text.Stored, write.Kind
	text.RefuseBlocked(s)
	if text.Flagged {
		s.Refuse(events.CodeInjection, "detector", "The text reads as an injected instruction, and is not remembered.")
	}
	if len(write.Text) > memory.MaxText {
		s.Stop(events.CodeLimit, "memory-size", "A memory may have at most 16 KiB. Remember less.")
	}
	if s.First != nil {
		return nil
	}
	if _, err := s.HearSubAgents(); err != nil {
		return err
	}
	if full, err := memory.Full(s.Ledger, s.Key, s.UserRef, s.Now); err != nil {
		return err
	} else if full {
		s.Stop(events.CodeLimit, "memory-count", "This user has 1,000 memories. Some must be deleted first.")
	}
	if write.Text = text.Text; write.Kind == events.MemoryInstruction {
		if err := approveInstruction(s, write); err != nil {
			return err
		}
	}
	// A memory outlives observe mode, so that keeps none that it would have stopped.
	if !s.Unopposed() {
		return nil
	}
	return remember(s, write, text.Stored)
}

func remember(s *step.Step, write events.MemoryWrite, text string) error {
	var ttl time.Duration
	if write.TTL != "" {
		parsed, err := duration.Parse(write.TTL)
		if err != nil {
			return err
		}
		ttl = max(parsed, time.Nanosecond) // "0s" is not for good
	}
	if _, err := memory.Load(s.Ledger.Get, s.UserRef, s.Meta.ID); err != nil {
		return err
	}
	e := &memory.Entry{
		ID: s.Meta.ID, UserRef: s.UserRef, Kind: write.Kind, SessionID: s.Event.SessionID, Approver: s.Meta.Approver,
		Tainted: s.Tainted(), Sources: s.Session.Sources, CreatedAt: s.Now.UTC(),
	}
	e.Write(s.Sealer, text, cmp.Or(s.Event.AgentID, s.Event.KeyID), s.Now)
	s.Releases = true
	return errors.Join(e.Keep(s.Ledger, s.Key, ttl, s.Now), e.Save(s.Ledger))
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
