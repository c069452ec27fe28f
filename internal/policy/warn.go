package policy

import (
	"regexp"
	"slices"

	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// catchAllWords name an argument, or end a tool's name, through which a model
// can do anything at all.
var catchAllWords = []string{"command", "cmd", "shell", "bash", "exec", "eval", "script", "code", "sql"}

var nameParts = regexp.MustCompile(`[-_./]`)

func (c *compiler) warn() {
	p := c.policy
	remark := func(at yamlv.Path, message string) { p.Warnings = append(p.Warnings, c.Remark(at, "%s", message)) }
	if p.Observes() {
		remark(yamlv.Path{"mode"}, "nothing is refused or redacted for the caller in observe mode")
	}
	for _, name := range p.toolNames {
		t, at := p.Tools[name], yamlv.Path{"tools", name}
		if t.Risk == Forbidden {
			continue
		}
		if t.Effect != provenance.Read && len(t.Targets) == 0 && len(t.Titles) == 0 {
			remark(at, "has side effects but no targets, so an id that an attacker planted passes; list the arguments that say whom or what it acts on")
		}
		if t.Risk != High && len(t.Checks) == 0 && t.catchesAll() {
			remark(at, "looks like a catch-all tool; split it into narrow ones, add checks, or make its risk high")
		}
		if len(p.Intents) == 0 && t.Capabilities != nil {
			remark(at.In("capabilities"), "has no effect until the policy has intents")
		}
	}
}

func (t *Tool) catchesAll() bool {
	words := nameParts.Split(t.Name, -1)
	words = words[len(words)-1:]
	if t.Shape != nil {
		words = append(words, t.Shape.Keys()...)
	}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(catchAllWords, word) })
}
