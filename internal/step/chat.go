package step

import "github.com/interlock-guard/interlock/events"

// Instructions is the kind of context item that the chat proxy makes of a system
// prompt. It is untrusted, since retrieved text is often pasted into it.
const Instructions = "instructions"

// Chat is what the chat proxy knows of an event.
type Chat struct {
	// Holder is the id of an agent key. Its sessions are its own, because whoever
	// can send a message in a session speaks for the user there.
	Holder string `json:"holder,omitempty"`
	// Unreleased is set for a result that no released call is waiting for.
	Unreleased *Unreleased `json:"unreleased,omitzero"`
}

// Unreleased describes a result that a client put in its history. It counts
// against the session as a true one would, and earns nothing.
type Unreleased struct {
	Tool string `json:"tool"`
	// Counts means that its call is one of this turn that was never counted.
	Counts bool `json:"counts,omitzero"`
}

func (c *Chat) holder() string {
	if c == nil {
		return ""
	}
	return c.Holder
}

// concludeChat adds what the proxy needs of a step that the model is about to read.
func (s *Step) concludeChat() {
	e := s.Event
	if e.Edge.Chat == nil || e.Type == events.TypeOutput || e.Type == events.TypeToolCall || !s.Proceeds() {
		return
	}
	s.Verdict.Tools = s.Policy.Visible(s.Rights())
	// An image can hold words that the user never saw.
	s.Change.Tainted = s.Change.Tainted || len(e.Edge.Unchecked) > 0
	// With no items, the proxy only asks whether the session may go on.
	s.Unrecorded = e.Type == events.TypeContext && len(s.Meta.Sources) == 0 && s.Session.Opened()
}
