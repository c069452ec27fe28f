package console

import (
	"fmt"
	"html/template"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
)

// formats are the functions of templates. Each returns plain text.
var formats = template.FuncMap{
	"asset":      assetLink,
	"count":      func(n any) string { return grouped(fmt.Sprint(n)) }, // an integer of any type
	"clock":      func(t time.Time) string { return t.UTC().Format("15:04:05.000") },
	"stamp":      func(t time.Time) string { return t.UTC().Format("Jan 2 15:04:05") },
	"exact":      func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
	"relative":   relative,
	"micros":     func(us int64) string { return fmt.Sprintf("%.1f ms", float64(us)/1000) },
	"short":      short,
	"definition": func(detail string) string { return indent([]byte(detail)) },
	"join":       strings.Join,
	"label":      label,
	"kind":       kind,
	"indent":     indent,
	"foreign":    func(s string) bool { return strings.ContainsFunc(s, func(r rune) bool { return r > unicode.MaxASCII }) },
	"sentence":   sentence,
	"capital":    capital,
	"lines":      strings.NewReplacer("\r\n", "\n", "\ufeff", "").Replace, // of a file that an operator saved
	"why":        func(err error) string { return sentence(problemOf(err).Detail) },
}

func short(digest string) string {
	digits := strings.TrimPrefix(digest, "sha256:")
	return digits[:min(len(digits), 12)]
}

// grouped puts commas into a whole number.
func grouped(digits string) string {
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func whole(value float64) string { return grouped(strconv.FormatFloat(value, 'f', 0, 64)) }

func relative(t time.Time) string {
	d := time.Since(t)
	if d < 0 {
		return "in " + length(-d)
	}
	return length(d) + " ago"
}

// length rounds to one unit.
func length(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%.0f s", math.Floor(d.Seconds()))
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// label words a decision or a mark; any other name stays as it is.
func label(name any) string { // any kind of string
	text := fmt.Sprint(name)
	if words, ok := labels[text]; ok {
		return words
	}
	return text
}

var labels = map[string]string{
	"allow": "Allowed", "deny": "Denied", "require_approval": "Held", "duplicate": "Duplicate",
	"correct": "Correct", "false_positive": "False positive", "missed": "Missed",
}

// kind words a record's type: interlock.tool.call.v1 is "Tool call".
func kind(t events.Type) string {
	return capital(strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(string(t), "interlock."), ".v1"), ".", " "))
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(text string) string { return capital(strings.TrimSuffix(text, ".")) + "." }

// indent lays out JSON and keeps every digit. Escapes stay only where a
// character needs one, so that none hides a letter.
func indent(raw []byte) string {
	value := jsontext.Value(raw).Clone()
	if value.Format(jsontext.WithIndent("  ")) != nil {
		return string(raw)
	}
	return string(value)
}
