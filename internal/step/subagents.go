package step

import (
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/policy"
)

// A sub-agent can tell its parent anything that it has read, and the parent can
// tell the other sub-agents. So one ledger entry has what all the sub-agents of a
// line have read and called. It counts against every session of the line, and
// permits nothing.

func (s *Step) subAgentsKey() string { return "subagents." + s.Key.Session(s.Spender().Session) }

// HearSubAgents taints the session if a sub-agent of its line has read untrusted
// text, and returns what those have done. It costs a read of the ledger.
func (s *Step) HearSubAgents() (policy.Past, error) {
	past, err := ledger.Decode[policy.Past](s.Ledger.Peek(s.subAgentsKey()))
	if past == nil {
		return policy.Past{}, err
	}
	s.Change.Tainted = true
	return *past, nil
}

// reportUp adds what a sub-agent is about to read. Its lock is the last that a step takes.
func (s *Step) reportUp() error {
	reads := s.Event.Type == events.TypeContext || s.Event.Type == events.TypeToolCall || s.Event.Type == events.TypeToolResult
	if !reads || !s.Session.Delegated() || !s.Change.Tainted || !s.Proceeds() && !s.duplicate {
		return nil
	}
	key := s.subAgentsKey()
	past, err := ledger.Decode[policy.Past](s.Ledger.Get(key))
	if err != nil {
		return err
	}
	first := past == nil
	if first {
		past = &policy.Past{}
	}
	if grew := past.Add(s.Change.Called, s.Change.Read); !grew && !first {
		return nil
	}
	return ledger.Store(s.Ledger, key, past)
}
