package scrub

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// Config is the policy's redaction section. The zero value is the safe default.
type Config struct {
	// Actions overrides what is done with a type of finding.
	Actions map[string]Actions `json:"actions,omitempty"`
	// OwnContacts are the business's own addresses and phone numbers.
	OwnContacts []string `json:"own_contacts,omitempty"`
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
	// Pseudonym adds a keyed digest, so that equal values stay equal: [PHONE_NUMBER_9f2c41d07a].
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
	case sensitive.Secret:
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
