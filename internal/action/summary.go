package action

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

// A summary shows this many arguments, and this many characters of each.
const (
	summaryArguments = 20
	summaryValue     = 300
)

// Summarize words a call for the person who is asked. Values are quoted, with
// line breaks and invisible characters spelled out, so that one cannot pose as
// another argument or as our own words. It says what it leaves out.
func Summarize(what string, arguments []byte, reversible bool) string {
	value, _ := jsonv.Decode(arguments) // it was checked on its way in
	object, _ := value.(map[string]any)
	var parts []string
	for i, name := range slices.Sorted(maps.Keys(object)) {
		if i == summaryArguments {
			parts = append(parts, fmt.Sprintf("and %d more arguments", len(object)-i))
			break
		}
		shown := clip(jsonv.Canonical(object[name]))
		if !isPlain(name) {
			name = clip(jsonv.Canonical(name))
		}
		parts = append(parts, name+": "+shown)
	}
	summary := what + " (" + strings.Join(parts, ", ") + ")."
	if !reversible {
		summary += " This cannot be undone."
	}
	return summary
}

func isPlain(name string) bool {
	return len(name) <= 64 && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}

func clip(text string) string {
	runes := []rune(text)
	if len(runes) <= summaryValue {
		return Visible(text)
	}
	return fmt.Sprintf("%s… (%d more characters)", Visible(string(runes[:summaryValue])), len(runes)-summaryValue)
}

// Visible spells out the characters that a person would not see, or that would
// move the cursor or turn the direction of the text.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if !Unseen(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Unseen reports whether [Visible] spells a character out. Some that count as
// printable leave no ink either: fillers, variation selectors and blank braille.
func Unseen(r rune) bool {
	return !strconv.IsPrint(r) || r == '\u2800' || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
