package intent

import (
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

func judgeMessage(s *step.Step) error {
	message, err := step.Data[events.Message](s)
	if err != nil {
		return err
	}
	text := screen.Message(s, message.Text)
	s.Verdict.Text, s.Content.Text = &text.Text, text.Stored
	text.RefuseBlocked(s)
	if text.Certain {
		s.Refuse(events.CodeInjection, "detector", "The message tries to override the agent's instructions. Ask for what is needed without that.")
	}
	if message.Intent != "" && len(s.Policy.Intents) > 0 && s.Policy.Intents[message.Intent] == nil {
		s.Refuse(events.CodeIntent, "intents", "The platform named an intent that the policy does not have.")
		message.Intent = ""
	}
	if s.Policy.Intents[message.Intent] != nil {
		s.Content.Named = message.Intent
	}
	for _, fact := range message.Facts {
		s.Content.Facts = append(s.Content.Facts, screen.Stored(s, fact))
	}
	if s.Proceeds() {
		declared := s.Policy.Declare(message.Text, message.Intent, s.Session.Intent)
		s.Change.Intent, s.Verdict.Intent, s.Change.EndPlan = &declared, &declared, true
		listen(s, message)
		s.Turn().Trail = text.Trail
	}
	s.Verdict.Tools = s.Policy.Visible(s.Rights())
	return nil
}

// listen takes in a message that passed.
func listen(s *step.Step, message events.Message) {
	if s.Session.Delegated() {
		// A model wrote it. It vouches for no value and starts no new turn; only
		// the facts are the platform's.
		s.Learn(s.Tracker().Untrusted("another agent's message", message.Text))
		s.Learn(s.Tracker().User("", message.Facts))
		return
	}
	s.Learn(s.Tracker().User(message.Text, message.Facts))
	*s.Turn() = session.Turn{Number: s.Turn().Number + 1, Started: s.Now}
}
