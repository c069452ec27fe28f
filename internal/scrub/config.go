package scrub

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/scrub/presidio"
	"github.com/interlock-guard/interlock/internal/scrub/protect"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// Config is the policy's redaction section. The zero value is the safe default.
type Config struct {
	// Actions overrides what is done with a type of finding.
	Actions map[string]Actions `json:"actions,omitempty"`
	// OwnContacts are the business's own addresses and phone numbers.
	OwnContacts []string `json:"own_contacts,omitempty"`
	// Patterns and Fields add types of finding.
	Patterns []Pattern `json:"patterns,omitempty"`
	Fields   []Field   `json:"fields,omitempty"`
	// Exceptions are values that are not findings, such as a test card.
	Exceptions []string `json:"exceptions,omitempty"`
	// ImageHosts may serve images, as the trusted domains may.
	ImageHosts []string `json:"image_hosts,omitempty"`
	// Protected texts and Canaries must not reach users.
	Protected []protect.Text `json:"protected,omitempty"`
	Canaries  []string       `json:"canaries,omitempty"`
	// ReasoningTags replace the default names of the elements that hold reasoning.
	ReasoningTags []string         `json:"reasoning_tags,omitzero"`
	Presidio      *presidio.Config `json:"presidio,omitzero"`
}

var defaultReasoningTags = []string{"think", "thinking", "reasoning", "scratchpad"}

// Pattern gives a type to what an RE2 expression matches.
type Pattern struct {
	Type    string `json:"type"`
	Pattern string `json:"pattern"`
}

// Field gives a type, by default [FieldType], to the values of a field.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type,omitempty"`
}

// FieldType is the type of the value of a [Field] that names none.
const FieldType = "SENSITIVE_FIELD"

var typeName = regexp.MustCompile(`^[A-Z][A-Z0-9_]{1,39}$`)

// finder returns the finder for the built-in types and the configured ones.
func (c Config) finder() (*sensitive.Finder, error) {
	cfg := sensitive.Config{Fields: map[string]string{}}
	for _, p := range c.Patterns {
		cfg.Patterns = append(cfg.Patterns, sensitive.Pattern{Type: p.Type, Expression: p.Pattern})
	}
	for _, f := range c.Fields {
		cfg.Fields[f.Name] = cmp.Or(f.Type, FieldType)
	}
	if c.Presidio != nil {
		cfg.OtherTypes = c.Presidio.Types()
	}
	finder, err := sensitive.New(cfg)
	if err != nil {
		return nil, err
	}
	for _, kind := range finder.Types() {
		if !typeName.MatchString(kind) {
			return nil, fmt.Errorf("the type %q is not 2 to 40 capitals, digits and underscores, as EMPLOYEE_ID is", kind)
		}
	}
	return finder, nil
}

// Direction says where a text is going.
type Direction int

// The directions. The zero value is the strictest.
const (
	// ToStore is history and audit.
	ToStore Direction = iota
	ToModel
	ToUser
)

// Action is what is done with a finding.
type Action string

// The actions.
const (
	// Mask writes the type alone: [PHONE_NUMBER].
	Mask Action = "mask"
	// Pseudonym adds a keyed digest, so that equal values stay equal: [PHONE_NUMBER_kfpcebnaho].
	Pseudonym Action = "pseudonym"
	// Reversible numbers the values of a session, and [Restore] undoes it: [PHONE_NUMBER_1].
	Reversible Action = "reversible"
	// Block refuses the whole text.
	Block Action = "block"
	// Keep leaves the value as it is.
	Keep Action = "keep"
)

// Actions holds an action for each direction; an empty one keeps the default.
type Actions struct {
	Model Action `json:"model,omitempty"`
	User  Action `json:"user,omitempty"`
	Store Action `json:"store,omitempty"`
}

// byDirection is [Actions] with the defaults filled in, indexed by [Direction].
type byDirection [3]Action

func defaultActions(kind string) byDirection {
	actions := byDirection{ToStore: Mask, ToModel: Keep, ToUser: Mask}
	switch kind {
	case sensitive.Secret, FieldType:
		actions[ToModel] = Mask
	case sensitive.Card, sensitive.SSN, sensitive.ChineseID, sensitive.NationalID, sensitive.Passport:
		actions[ToModel] = Reversible
	}
	return actions
}

// resolve checks the configured actions against the known types and fills in the defaults.
func resolve(configured map[string]Actions, types []string) (map[string]byDirection, error) {
	allowed := [...][]Action{
		ToStore: {Mask, Pseudonym, Keep},
		ToModel: {Mask, Pseudonym, Reversible, Block, Keep},
		ToUser:  {Mask, Pseudonym, Block, Keep},
	}
	keys := [...]string{ToStore: "store", ToModel: "model", ToUser: "user"}
	resolved := make(map[string]byDirection, len(configured))
	for kind, set := range configured {
		if !slices.Contains(types, kind) {
			return nil, fmt.Errorf("actions: unknown type %q; the types are %s", kind, strings.Join(types, ", "))
		}
		actions := defaultActions(kind)
		for direction, action := range (byDirection{ToStore: set.Store, ToModel: set.Model, ToUser: set.User}) {
			if action == "" {
				continue
			}
			if !slices.Contains(allowed[direction], action) {
				return nil, fmt.Errorf("actions.%s.%s: %q is not one of %v", kind, keys[direction], action, allowed[direction])
			}
			actions[direction] = action
		}
		resolved[kind] = actions
	}
	return resolved, nil
}
