package screen

import (
	"context"
	"slices"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/step"
)

// Message screens a user's message, as what follows the one before it.
func Message(s *step.Step, text string) Screened {
	found := s.Policy.Detector.ScanTurn(text, s.Session.Turn.Trail)
	scrubbed := scrubText(s, text, scrub.ToModel)
	return note(s, "", scrubbed, detected(s, found, len(text), scrubbed))
}

// Item screens content that the model is about to read. path locates it in the event's data.
func Item(s *step.Step, text, path string) Screened {
	found := s.Policy.Detector.Scan(text, inject.Content)
	scrubbed := scrubText(s, text, scrub.ToModel)
	if s.Policy.Detector.Cuts(found) {
		scrubbed = withText(scrubbed, scrubText(s, found.Cut(text), scrub.ToModel))
	}
	return note(s, path, scrubbed, detected(s, found, len(text), scrubbed))
}

// Result screens the JSON that a tool returned.
func Result(s *step.Step, value []byte) Screened {
	found := s.Policy.Detector.ScanJSON(value)
	scrubbed := scrubJSON(s, value, scrub.ToModel)
	if s.Policy.Detector.Cuts(found) {
		scrubbed = withText(scrubbed, scrubJSON(s, found.CutJSON(value), scrub.ToModel))
	}
	return note(s, "", scrubbed, detected(s, found, 0, scrubbed))
}

// Memory screens a text that is to be kept, and read by the model later.
func Memory(s *step.Step, text string) Screened {
	scrubbed := scrubText(s, text, scrub.ToStore)
	// In a later session, the same token would stand for another value.
	scrubbed.Text, scrubbed.Stored = scrub.Unnumbered(scrubbed.Text), scrub.Unnumbered(scrubbed.Stored)
	return note(s, "", scrubbed, detected(s, s.Policy.Detector.Scan(text, inject.Content), len(text), scrubbed))
}

// withText keeps the findings, which locate things in what was sent, and takes the
// text from cut. The stored text too, or history and duplicates would hand the passage back.
func withText(sent, cut scrub.Result) scrub.Result {
	sent.Text, sent.Stored = cut.Text, cut.Stored
	return sent
}

// detected adds the outside classifier's opinion of the redacted text, and notes the result in the step.
func detected(s *step.Step, r inject.Result, size int, scrubbed scrub.Result) inject.Result {
	opinion := s.Policy.Detector.Consult(context.Background(), scrubbed.Stored)
	r.Tighten(opinion, size)
	if opinion.Unchecked != "" && !slices.Contains(s.Verdict.Unchecked, opinion.Unchecked) {
		s.Verdict.Unchecked = append(s.Verdict.Unchecked, opinion.Unchecked)
	}
	for _, name := range r.Excepted {
		if rule := "exception:" + name; !slices.Contains(s.Meta.Rules, rule) {
			s.Meta.Rules = append(s.Meta.Rules, rule)
		}
	}
	s.Meta.DetectorVersion, s.Meta.Score = inject.Version, max(s.Meta.Score, r.Score)
	s.Change.Flagged = s.Change.Flagged || r.Flagged
	return r
}
