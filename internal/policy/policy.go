// Package policy reads and checks a policy, and answers what it allows. A parsed
// policy never changes, and is safe for concurrent use.
package policy

import (
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/phrase"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Policy is a policy file, compiled. schemas/policy.json describes each key.
type Policy struct {
	Format         int                `json:"version"`
	Mode           string             `json:"mode"`
	TrustedDomains []string           `json:"trusted_domains"`
	Limits         Limits             `json:"limits"`
	Breaker        Breaker            `json:"breaker"`
	Approvals      Approvals          `json:"approvals"`
	Context        Context            `json:"context"`
	Intents        map[string]*Intent `json:"intents"`
	Tools          map[string]*Tool   `json:"tools"`
	Servers        map[string]*Server `json:"servers"`
	Rules          []*Rule            `json:"rules"`
	Sequences      []Sequence         `json:"sequences"`
	Conflicts      []Conflict         `json:"conflicts"`
	Budgets        []*Budget          `json:"budgets"`
	Originals      Originals          `json:"originals"`
	Detection      inject.Config      `json:"detection"`
	Redaction      scrub.Config       `json:"redaction"`

	// Version is a digest of the text.
	Version string `json:"-"`
	// Warnings are what is allowed but likely unwise.
	Warnings []yamlv.Mistake `json:"-"`
	// Outbound reports whether the policy makes Interlock call an address or run
	// a program. Only the instance's admin may apply such a one.
	Outbound bool             `json:"-"`
	Detector *inject.Detector `json:"-"`
	Scrubber *scrub.Scrubber  `json:"-"`

	toolNames []string // sorted
	phrases   *phrase.Index
}

// Observes reports whether refusals are only recorded.
func (p *Policy) Observes() bool { return p.Mode == "observe" }

// Limits bound one turn. Zero is no limit.
type Limits struct {
	ToolCalls int               `json:"tool_calls"`
	Repeats   int               `json:"repeats"`
	Tokens    int64             `json:"tokens"`
	Time      duration.Duration `json:"time"`
	// Window is the length of a turn where the user is never heard, as over MCP,
	// and Memory the least time for which such a session remembers.
	Window duration.Duration `json:"window"`
	Memory duration.Duration `json:"memory"`
}

// Breaker says when a session's calls are stopped.
type Breaker struct {
	After    int               `json:"after"`
	Cooldown duration.Duration `json:"cooldown"`
}

// Approvals says how approvals are asked for.
type Approvals struct {
	TTL     duration.Duration `json:"ttl"`
	Webhook *Endpoint         `json:"webhook"`
}

// The values of keys that a policy leaves out.
const (
	defaultToolCalls    = 500
	defaultRepeats      = 25
	defaultWindow       = duration.Duration(5 * time.Minute)
	defaultMemory       = duration.Duration(24 * time.Hour)
	defaultBreakerAfter = 10
	defaultApprovalTTL  = duration.Duration(time.Hour)
)

// DefaultTimeout is that of a tool that sets none.
const DefaultTimeout = duration.Duration(2 * time.Minute)

// Sensitivity is how much harm a piece of data can do outside.
type Sensitivity string

// Sensitivities are in rising order.
var Sensitivities = []Sensitivity{"public", "internal", "confidential", "restricted"}

// Rank is its place among [Sensitivities]. No label ranks as public, and an
// unknown one above all.
func (s Sensitivity) Rank() int {
	if i := slices.Index(Sensitivities, s); i >= 0 || s == "" {
		return max(i, 0)
	}
	return len(Sensitivities)
}

// Max returns the more sensitive of the two.
func (s Sensitivity) Max(other Sensitivity) Sensitivity {
	if other.Rank() > s.Rank() {
		return other
	}
	return s
}

// Context says which items are admitted.
type Context struct {
	MaxSensitivity Sensitivity            `json:"max_sensitivity"`
	Clearance      map[string]Sensitivity `json:"clearance"`
}

// Readable lists the sensitivities that a user with these roles may read.
func (c Context) Readable(roles []string) []Sensitivity {
	rank := c.MaxSensitivity.Rank()
	for _, role := range roles {
		rank = max(rank, c.Clearance[role].Rank())
	}
	return Sensitivities[:rank+1]
}

// Names is a list that may be written as a single name.
type Names []string

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Names) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*n = Names{""}
		return json.Unmarshal(data, &(*n)[0])
	}
	return json.Unmarshal(data, (*[]string)(n))
}

// Cover reports whether the list has the name; an empty one stands for all.
func (n Names) Cover(name string) bool { return len(n) == 0 || slices.Contains(n, name) }
