package screen

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/sensitive"
	"github.com/interlock-guard/interlock/internal/step"
)

// personalNumbers are the types that a check digit or a telling word sets apart
// from an order number or an amount.
var personalNumbers = []string{"CREDIT_CARD", "IBAN_CODE", "US_SSN", "CN_ID", "NATIONAL_ID", "PASSPORT", "DRIVER_LICENSE"}

// longNumber finds what may be such a number inside a longer word.
var longNumber = regexp.MustCompile(`[A-Z]{2}\d{2}[A-Z0-9]{11,}|\d{13,}[Xx]?|\d{4}(?:[ -]\d{4,6}){2,3}|\d{3}-\d{2}-\d{4,}`)

// ID masks the secrets and e-mail addresses in an id that the platform chose,
// and that goes on record in the clear. Digits stay.
func ID(s *step.Step, id string) string { return mask(s, "", id, isNeverAnID) }

// Spelled gives an id or a value that a model wrote as it goes on record in the
// clear, where no erasure reaches it. name is the argument's, if it is one.
func Spelled(s *step.Step, name, text string) string {
	if name != "" {
		text = mask(s, name+": ", text, isPersonal)
	}
	// A word such as "order" before a card must not excuse it.
	return longNumber.ReplaceAllStringFunc(mask(s, "", text, isPersonal), func(number string) string { return mask(s, "", number, isPersonal) })
}

// Name gives a name that a model made up as it goes on record in the clear.
func Name(s *step.Step, name string) string { return Spelled(s, "", Stored(s, name)) }

func isNeverAnID(kind, _ string) bool { return kind == "SECRET" || kind == "EMAIL_ADDRESS" }

// isPersonal takes a phone number only with its country code: an id may look like any other.
func isPersonal(kind, value string) bool {
	return isNeverAnID(kind, value) || slices.Contains(personalNumbers, kind) || kind == "PHONE_NUMBER" && strings.HasPrefix(value, "+")
}

// mask reads text as what follows lead, and masks the findings that hides picks.
func mask(s *step.Step, lead, text string, hides func(kind, value string) bool) string {
	var out strings.Builder
	text, done := lead+text, len(lead)
	for _, f := range s.Policy.Scrubber.Find(text) {
		if f.End > done && hides(f.Type, text[f.Start:f.End]) {
			out.WriteString(text[done:max(done, f.Start)] + sensitive.Mask(f.Type))
			done = f.End
		}
	}
	return out.String() + text[done:]
}
