package screen

import (
	"context"
	"log/slog"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/step"
)

// uncheckedPresidio is what a verdict says when the outside recogniser gave no answer.
const uncheckedPresidio = "presidio: unavailable"

// ToUser screens the next piece of what the model wants to say. A whole reply is one last piece.
func ToUser(s *step.Step, stream *scrub.Stream, piece string, last bool) Screened {
	scope := scope(s, scrub.ToUser)
	scope.Revealed = s.Session.Redaction.Revealed
	if last && s.Policy.Scrubber.AsksOutside() {
		scope.Outside = ask(s, string(stream.Held)+piece)
	}
	scrubbed := s.Policy.Scrubber.Piece(stream, piece, last, scope)
	// It counts also if the piece is refused, so that smaller pieces do not get further.
	s.Change.Redaction.Revealed = s.Change.Redaction.Revealed.With(scrubbed.Revealed)
	return note(s, "", scrubbed, inject.Result{})
}

// errorFields say what went wrong, so a failed result keeps them whatever its tool exposes.
var errorFields = []string{"error", "message", "code"}

// Exposed gives the part of a result that the model may see at all. fields are
// those that the tool exposes, or nil for all.
func Exposed(result []byte, fields []string, succeeded bool) ([]byte, error) {
	if !succeeded && fields != nil {
		fields = slices.Concat(fields, errorFields)
	}
	if fields != nil {
		exposed, err := scrub.Expose(result, fields)
		if err != nil {
			return nil, err
		}
		if isMessage := jsontext.Value(result).Kind() == '"' && string(exposed) == "null"; succeeded || !isMessage {
			result = exposed
		}
	}
	if succeeded {
		return result, nil
	}
	return scrub.CleanError(result)
}

func scrubText(s *step.Step, text string, direction scrub.Direction) scrub.Result {
	scope := scope(s, direction)
	scope.Outside = ask(s, text)
	return s.Policy.Scrubber.Text(text, scope)
}

func scrubJSON(s *step.Step, value []byte, direction scrub.Direction) scrub.Result {
	scope := scope(s, direction)
	if s.Policy.Scrubber.AsksOutside() {
		var texts []string
		// The scrubber blocks what is not JSON.
		_ = normal.Strings(value, func(str normal.String) {
			if !str.Number {
				texts = append(texts, str.Text)
			}
		})
		scope.Outside = ask(s, texts...)
	}
	return s.Policy.Scrubber.JSON(value, scope)
}

func scope(s *step.Step, direction scrub.Direction) scrub.Scope {
	scope := scrub.Scope{
		Direction: direction,
		Given:     func(v scrub.Value) bool { return s.Tracker().Gave(v.Type, v.Text) },
		Digest: func(text string) []byte {
			digest := s.Key.Derive("pseudonym", text)
			return digest[:]
		},
	}
	if direction == scrub.ToModel {
		scope.Number = (&aliases{Step: s}).number
	}
	return scope
}

// ask has the outside recogniser read the texts, within its own timeout.
func ask(s *step.Step, texts ...string) scrub.Outside {
	found, err := s.Policy.Scrubber.Ask(context.Background(), texts...)
	if err != nil && !slices.Contains(s.Verdict.Unchecked, uncheckedPresidio) {
		slog.Debug("the outside recogniser gave no answer", "record", s.Meta.ID, "error", err)
		s.Verdict.Unchecked = append(s.Verdict.Unchecked, uncheckedPresidio)
	}
	return found
}
