// Package provenance knows where the values in a tool call came from.
//
// It does not judge whether a text is an attack. It remembers what the user
// said, what systems of record returned and what anyone else could have
// written, and holds a call that would act on the last kind. The rules are
// numbered as in docs/provenance.md.
//
// Everything here is pure: a [Tracker] reads a [State] and returns a [Delta],
// which the caller logs and then applies.
package provenance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Effect is what a tool does to the world.
type Effect string

// The effects. Any other value is treated as [Write].
const (
	// Read asks a system of the operator's own.
	Read Effect = "read"
	// Fetch reads too, but the request reaches a host of the model's choice.
	Fetch        Effect = "fetch"
	Write        Effect = "write"
	Irreversible Effect = "irreversible"
)

// Writes reports whether the effect changes something.
func (e Effect) Writes() bool { return e != Read && e != Fetch }

// Tool is the part of a tool's policy that describes its data flow.
type Tool struct {
	Effect Effect `json:"effect"`
	// Targets are the arguments that say whom or what the call acts on.
	Targets Fields `json:"targets,omitempty"`
	// Content are the arguments that carry outgoing text.
	Content Fields `json:"content,omitempty"`
	// Titles are the arguments that name what a write creates (rule 7).
	Titles Fields `json:"titles,omitempty"`
	// TrustedResults are the fields of the result that no outsider can write.
	TrustedResults Fields `json:"trusted_results,omitempty"`
	// TrustedLinks are the fields of the result whose links may be fetched or
	// quoted, but not written to (rule 9).
	TrustedLinks Fields `json:"trusted_links,omitempty"`
	// SensitiveResults are the fields of the result that need approval to
	// leave, besides those that the finders recognise (rule 10).
	SensitiveResults Fields `json:"sensitive_results,omitempty"`
}

// usualTitles stand in for [Tool.Titles] in a call that has no target.
var usualTitles = Fields{"title", "subject", "summary", "name"}

// Validate reports keys that could have no effect on this tool.
func (t Tool) Validate() error {
	switch {
	case len(t.Titles) > 0 && !t.Effect.Writes():
		return fmt.Errorf("titles are checked only on a tool that writes, and this one's effect is %s", t.Effect)
	case len(t.TrustedLinks) > 0 && t.Effect.Writes():
		return fmt.Errorf("trusted_links has no effect on a tool that writes, whose result may echo the model")
	}
	for _, field := range t.Targets {
		if slices.Contains(t.Content, field) {
			return fmt.Errorf("%s is in both targets and content; keep one", field)
		}
	}
	return nil
}

// Fields are dotted paths from the top of a JSON or YAML value, such as
// "order.id". Lists are passed through, "*" is any key and "." is the top.
type Fields []string

// cover reports whether a field is at keys or above. Case is ignored, as many
// tools ignore it when they decode their arguments.
func (f Fields) cover(keys []string) bool {
	return slices.ContainsFunc(f, func(field string) bool {
		_, ok := descend(field, keys, strings.EqualFold)
		return ok
	})
}

// Cover reports whether the keys lead to a field or inside it.
func (f Fields) Cover(keys []string) bool { return f.cover(keys) }

// CoverPointer reports whether a JSON pointer leads to a field or inside it.
func (f Fields) CoverPointer(pointer string) bool {
	return f.cover(slices.DeleteFunc(slices.Collect(jsontext.Pointer(pointer).Tokens()), isNumber))
}

// name reports whether a field is exactly at keys. Trust uses this, so that it
// never spreads to what someone nested inside a field.
func (f Fields) name(keys []string) bool {
	return slices.ContainsFunc(f, func(field string) bool {
		rest, ok := descend(field, keys, func(a, b string) bool { return a == b })
		return ok && len(rest) == 0
	})
}

// descend follows field along keys and returns the keys that are left.
func descend(field string, keys []string, equal func(a, b string) bool) ([]string, bool) {
	if field == "." {
		return keys, true
	}
	for step := range strings.SplitSeq(field, ".") {
		if len(keys) == 0 || step != "*" && !equal(step, keys[0]) {
			return nil, false
		}
		keys = keys[1:]
	}
	return keys, true
}
