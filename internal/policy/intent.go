package policy

import (
	"maps"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/phrase"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// clearFrom is the confidence from which a message declares an intent.
const clearFrom = 0.4

// Intent is something that users may ask for.
type Intent struct {
	Examples     []string `json:"examples"`
	Capabilities []string `json:"capabilities"`
	Constraints  []*Rule  `json:"constraints"`
}

// Declare says what a message asks for. named is the platform's word for it, if
// any, and must be one of the policy's; earlier is the intent so far, if any.
//
// An intent only ever takes tools away, so a wrong guess grants nothing that
// the user's roles do not.
func (p *Policy) Declare(text, named string, earlier *events.Intent) events.Intent {
	if len(p.Intents) == 0 {
		return events.Intent{Name: "any", Risk: string(p.riskOf(nil)), Confidence: 1}
	}
	guess, confidence := p.phrases.Closest(text)
	var declared events.Intent
	switch {
	case named != "":
		declared = p.grant(named, 1)
		if confidence >= clearFrom && guess != named {
			// The platform's word narrows what the user asked for; it adds nothing.
			asked := p.grant(guess, confidence)
			declared.Capabilities = slices.DeleteFunc(declared.Capabilities, func(c string) bool { return !slices.Contains(asked.Capabilities, c) })
			declared.Constraints = append(declared.Constraints, asked.Constraints...)
		}
	case confidence >= clearFrom:
		declared = p.grant(guess, confidence)
	case earlier != nil && !earlier.Clarify && p.Intents[earlier.Name] != nil:
		declared = *earlier
	default:
		declared = events.Intent{Name: "unclear", Confidence: confidence, Clarify: true}
	}
	declared.Risk = string(p.riskOf(&declared))
	return declared
}

func (p *Policy) grant(name string, confidence float64) events.Intent {
	declared := events.Intent{Name: name, Confidence: confidence, Capabilities: slices.Clone(p.Intents[name].Capabilities)}
	for _, rule := range p.Intents[name].Constraints {
		declared.Constraints = append(declared.Constraints, rule.Name)
	}
	return declared
}

// riskOf is the greatest risk among the tools that an intent opens.
func (p *Policy) riskOf(intent *events.Intent) Risk {
	risk := Low
	for _, t := range p.Tools {
		if t.Risk != Forbidden && t.Risk.Above(risk) && p.opens(intent, t) {
			risk = t.Risk
		}
	}
	return risk
}

// RulesFor lists the rules on a call: the tool's own, the shared ones, and the
// constraints of the intents in force.
func (p *Policy) RulesFor(t *Tool, intents []*events.Intent) []*Rule {
	rules := slices.Concat(t.Rules, p.Rules)
	for _, name := range slices.Sorted(maps.Keys(p.Intents)) {
		for _, rule := range p.Intents[name].Constraints {
			if slices.ContainsFunc(intents, func(i *events.Intent) bool {
				return i != nil && (i.Name == name || slices.Contains(i.Constraints, rule.Name))
			}) {
				rules = append(rules, rule)
			}
		}
	}
	return slices.DeleteFunc(rules, func(r *Rule) bool { return !r.Tools.Cover(t.Name) })
}

func (c *compiler) intents() {
	p := c.policy
	carried := map[string]bool{}
	for _, t := range p.Tools {
		for _, capability := range t.Capabilities {
			carried[capability] = true
		}
	}
	examples, constraints := map[string][]string{}, map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(p.Intents)) {
		at, intent := yamlv.Path{"intents", name}, p.Intents[name]
		examples[name] = intent.Examples
		for _, capability := range intent.Capabilities {
			if !carried[capability] {
				c.Fail(at.In("capabilities"), "no tool has the capability %q%s", capability, yamlv.Suggest(capability, slices.Sorted(maps.Keys(carried))))
			}
		}
		for i, rule := range intent.Constraints {
			if constraints[rule.Name] {
				c.Fail(at.At("constraints", i), "another constraint is named %q; give each a name of its own", rule.Name)
			}
			constraints[rule.Name] = true
			c.rule(at.At("constraints", i), rule, nil)
		}
	}
	p.phrases = phrase.New(examples)
}
