package action

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/visible"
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
		return visible.Text(text)
	}
	return fmt.Sprintf("%s… (%d more characters)", visible.Text(string(runes[:summaryValue])), len(runes)-summaryValue)
}
