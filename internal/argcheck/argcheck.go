// Package argcheck narrows tools whose arguments are a language of their own: a
// path, a shell command, SQL or a URL. Each is read by a real parser, and
// whatever it does not understand is refused.
package argcheck

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// maxLength bounds a checked value, in bytes, and with it the parsers' depth.
const maxLength = 16 << 10

// Config maps an argument's name, dotted if it is nested, to its check.
type Config map[string]Check

// Check sets exactly one kind of check.
type Check struct {
	Path  *Path  `json:"path,omitzero"`
	Shell *Shell `json:"shell,omitzero"`
	SQL   *SQL   `json:"sql,omitzero"`
	URL   *URL   `json:"url,omitzero"`
	// Optional lets the argument be absent or null.
	Optional bool `json:"optional,omitzero"`
}

// Violation is one reason to refuse a call.
type Violation struct {
	Argument string
	// Rule is "checks.", the argument, a dot and the kind of check.
	Rule string
	// Message is safe to show the model: it quotes the policy, never the value.
	Message string
}

// A language judges values. Its errors complete "The argument x ...".
type language interface {
	validate() error
	check(value string) error
}

type rule struct {
	argument, kind string
	language       language
	optional       bool
	// takesList allows a list, whose items are judged one by one. The items of a
	// command or a query would be joined, so they cannot be.
	takesList bool
}

// Checker checks one tool's arguments. It is safe for concurrent use.
type Checker struct{ rules []rule }

// New checks cfg.
func New(cfg Config) (*Checker, error) {
	c := &Checker{}
	for _, argument := range slices.Sorted(maps.Keys(cfg)) {
		r, err := cfg[argument].rule()
		if err != nil {
			return nil, fmt.Errorf("the check of %s: %w", argument, err)
		}
		r.argument, r.optional = argument, cfg[argument].Optional
		c.rules = append(c.rules, r)
	}
	return c, nil
}

func (c Check) rule() (rule, error) {
	var set []rule
	if c.Path != nil {
		set = append(set, rule{kind: "path", language: c.Path, takesList: true})
	}
	if c.Shell != nil {
		set = append(set, rule{kind: "shell", language: c.Shell})
	}
	if c.SQL != nil {
		set = append(set, rule{kind: "sql", language: c.SQL})
	}
	if c.URL != nil {
		set = append(set, rule{kind: "url", language: c.URL, takesList: true})
	}
	if len(set) != 1 {
		return rule{}, errors.New("set exactly one of path, shell, sql and url")
	}
	return set[0], set[0].language.validate()
}

// Check returns a violation for each checked argument that is refused.
func (c *Checker) Check(arguments []byte) []Violation {
	var violations []Violation
	for _, r := range c.rules {
		if err := r.check(arguments); err != nil {
			violations = append(violations, Violation{
				Argument: r.argument,
				Rule:     "checks." + r.argument + "." + r.kind,
				Message:  fmt.Sprintf("The argument %s %v.", r.argument, err),
			})
		}
	}
	return violations
}

func (r rule) check(arguments []byte) error {
	raw, err := member(arguments, r.argument)
	if err != nil {
		return err
	}
	items := []jsontext.Value{raw}
	switch {
	case isAbsent(raw) && r.optional:
		return nil
	case isAbsent(raw):
		return errors.New("is missing")
	case raw.Kind() == '[' && r.takesList:
		items = nil
		if json.Unmarshal(raw, &items) != nil || len(items) == 0 && !r.optional {
			return errors.New("is an empty list")
		}
	}
	for _, item := range items {
		var value string
		switch {
		case item.Kind() != '"' || json.Unmarshal(item, &value) != nil:
			return errors.New("must be a string")
		case len(value) > maxLength:
			return fmt.Errorf("is longer than %d bytes", maxLength)
		}
		if err := r.language.check(value); err != nil {
			return err
		}
	}
	return nil
}

func isAbsent(v jsontext.Value) bool { return len(v) == 0 || v.Kind() == 'n' }

// member returns the value at a dotted name, or nil.
func member(value jsontext.Value, name string) (jsontext.Value, error) {
	for step := range strings.SplitSeq(name, ".") {
		if isAbsent(value) {
			return nil, nil
		}
		var object map[string]jsontext.Value
		if json.Unmarshal(value, &object) != nil {
			return nil, errors.New("is not inside a JSON object with distinct keys")
		}
		for key := range object {
			// Many tools ignore case when they decode, and would take the other one.
			if key != step && (strings.EqualFold(key, step) || strings.EqualFold(key, name)) {
				return nil, errors.New("is given under another spelling of its name")
			}
		}
		value = object[step]
	}
	return value, nil
}

// isControl reports characters that parsers drop, stop at or read as a line's end.
func isControl(r rune) bool {
	return r < ' ' || 0x7F <= r && r <= 0x9F || r == '\u2028' || r == '\u2029'
}
