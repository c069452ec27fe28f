package scrub

import (
	"regexp"
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// Token is the reversible pseudonym of a session's nth value of the type.
func Token(kind string, n int) string { return sensitive.Numbered(kind, n) }

var tokenForm = regexp.MustCompile(`\[([A-Z][A-Z0-9_]*)_[1-9][0-9]{0,3}\]`)

// Restore puts real values back into a call's arguments. valueOf gets each
// [Token] in them; one that it does not know stays as it is.
func Restore(arguments []byte, valueOf func(token string) (string, bool)) ([]byte, error) {
	return normal.Rewrite(arguments, func(str normal.String) string {
		if str.Key || !strings.Contains(str.Text, "[") {
			return str.Text
		}
		return tokenForm.ReplaceAllStringFunc(str.Text, func(token string) string {
			if value, ok := valueOf(token); ok {
				return value
			}
			return token
		})
	})
}

// Unnumbered turns each [Token] in text into a plain mask.
func Unnumbered(text string) string { return tokenForm.ReplaceAllString(text, "[$1]") }
