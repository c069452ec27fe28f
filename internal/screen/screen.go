// Package screen runs the detectors on a step's content, and notes in the step
// what they found.
package screen

import (
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/step"
)

// Screened is a text, or a JSON value, after the detectors.
type Screened struct {
	// Text is for the caller, and Stored for the record.
	Text, Stored string
	// Flagged and Certain are the injection detector's two thresholds.
	Flagged, Certain bool
	// Trail is for the scan of the user's next message.
	Trail inject.Trail
	// BlockedBy is the type of a finding for which the policy refuses the text.
	BlockedBy string
}

// Instructions screens a system prompt. It is meant to give orders, so the
// injection detector has nothing to say of it.
func Instructions(s *step.Step, text, path string) Screened {
	return note(s, path, scrubText(s, text, scrub.ToModel), inject.Result{})
}

// Arguments gives a call's arguments as the record keeps them.
func Arguments(s *step.Step, value []byte) []byte {
	return []byte(note(s, "", scrubJSON(s, value, scrub.ToStore), inject.Result{}).Stored)
}

// Shown gives a call's arguments as the model may see them.
func Shown(s *step.Step, value []byte) []byte {
	// With no way to number them, values that the model spelled out are masked.
	scrubbed := s.Policy.Scrubber.JSON(value, scrub.Scope{Direction: scrub.ToModel})
	if scrubbed.Blocked {
		return []byte(scrubbed.Stored)
	}
	return []byte(scrubbed.Text)
}

// Note gives an operator's words as the record keeps them, for good and in the clear.
func Note(text string) string {
	text = policy.BuiltIn().Scrubber.Text(text, scrub.Scope{}).Stored
	return clip.Text(text, 1000)
}

// Stored gives a text that a model wrote as the record keeps it.
func Stored(s *step.Step, text string) string {
	return scrubText(s, text, scrub.ToStore).Stored
}

// RefuseBlocked denies the step if the policy refuses the text.
func (t Screened) RefuseBlocked(s *step.Step) {
	if t.BlockedBy != "" {
		s.Refuse(events.CodeSensitiveData, t.BlockedBy, "The text holds data of the type "+t.BlockedBy+", which the policy does not let pass. Leave it out.")
	}
}

func note(s *step.Step, path string, scrubbed scrub.Result, injection inject.Result) Screened {
	for _, findings := range [][]events.Finding{injection.Findings, scrubbed.Findings} {
		for _, f := range findings {
			f.Path = path + f.Path
			s.Verdict.Findings = append(s.Verdict.Findings, f)
		}
	}
	return Screened{
		Text: scrubbed.Text, Stored: scrubbed.Stored, BlockedBy: scrubbed.BlockedBy,
		Flagged: injection.Flagged, Certain: injection.Certain, Trail: injection.Trail,
	}
}
