package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Sequence forbids tools after others, or requires tools before others.
type Sequence struct {
	Name    string `json:"name"`
	After   Names  `json:"after"`
	Forbid  Names  `json:"forbid"`
	Before  Names  `json:"before"`
	Require Names  `json:"require"`
	Message string `json:"message"`
}

// Conflict names tools of which a plan may have only one.
type Conflict struct {
	Name  string   `json:"name"`
	Tools []string `json:"tools"`
	// Same narrows it to the steps that agree in this argument.
	Same string `json:"same"`
}

// Past is what came before a call, in a session or in a plan.
type Past struct {
	Called map[string]bool `json:"called"`
	// Read is the most sensitive data that the model has seen.
	Read Sensitivity `json:"read"`
}

// Add takes in more, and reports whether any of it was new.
func (p *Past) Add(called []string, read Sensitivity) bool {
	before, rank := len(p.Called), p.Read.Rank()
	if p.Called == nil {
		p.Called = map[string]bool{}
	}
	for _, tool := range called {
		p.Called[tool] = true
	}
	p.Read = p.Read.Max(read)
	return len(p.Called) > before || p.Read.Rank() > rank
}

func (p Past) has(tool string) bool { return p.Called[tool] }

func (s Sequence) reason(message string) events.Reason {
	return events.Reason{Code: events.CodeSequence, Rule: s.Name, Message: cmp.Or(s.Message, message)}
}

// OutOfOrder returns the reasons why a tool may not follow what came before.
func (p *Policy) OutOfOrder(t *Tool, past Past) []events.Reason {
	reasons := p.Forbids(t, past)
	for _, s := range p.Sequences {
		if slices.Contains(s.Before, t.Name) && !slices.ContainsFunc(s.Require, past.has) {
			reasons = append(reasons, s.reason(fmt.Sprintf("Call %s before %s.", strings.Join(s.Require, " or "), t.Name)))
		}
	}
	return reasons
}

// MayForbid reports whether any past can forbid the tool.
func (p *Policy) MayForbid(t *Tool) bool {
	return t.Clearance != "" || slices.ContainsFunc(p.Sequences, func(s Sequence) bool { return slices.Contains(s.Forbid, t.Name) })
}

// Forbids is the part of [Policy.OutOfOrder] that is about what was done, and
// not about what was left out.
func (p *Policy) Forbids(t *Tool, past Past) []events.Reason {
	var reasons []events.Reason
	for _, s := range p.Sequences {
		if i := slices.IndexFunc(s.After, past.has); i >= 0 && slices.Contains(s.Forbid, t.Name) {
			reasons = append(reasons, s.reason(fmt.Sprintf("%s may not follow %s in a session.", t.Name, s.After[i])))
		}
	}
	if t.Clearance != "" && past.Read.Rank() > t.Clearance.Rank() {
		reasons = append(reasons, events.Reason{
			Code: events.CodeSensitiveData, Rule: "clearance",
			Message: fmt.Sprintf("%s may not be used once %s data was read in the session.", t.Name, past.Read),
		})
	}
	return reasons
}

func (c *compiler) sequence(at yamlv.Path, s Sequence) {
	if (s.After == nil) != (s.Forbid == nil) || (s.Before == nil) != (s.Require == nil) || s.After == nil && s.Before == nil {
		c.Fail(at, "needs after with forbid, or before with require")
	}
	for key, names := range map[string]Names{"after": s.After, "forbid": s.Forbid, "before": s.Before, "require": s.Require} {
		c.knownTools(at.In(key), names)
	}
}
