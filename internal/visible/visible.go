// Package visible shows a person all of a text that an outsider wrote.
package visible

import (
	"strconv"
	"strings"
	"unicode"
)

// Text spells out the characters that a person would not see, or that would
// move the cursor or turn the direction of the text.
func Text(text string) string {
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

// Unseen reports whether [Text] spells a character out. Some that count as
// printable leave no ink either: fillers, variation selectors and blank braille.
func Unseen(r rune) bool {
	return !strconv.IsPrint(r) || r == '\u2800' || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
