package policy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/shape"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// BuiltInSource is the policy that screens and redacts text, and has no tools.
const BuiltInSource = "version: 1\n"

// BuiltIn is [BuiltInSource], compiled.
var BuiltIn = sync.OnceValue(func() *Policy {
	p, err := Parse("built-in", []byte(BuiltInSource))
	if err != nil {
		panic(err)
	}
	return p
})

var schema = sync.OnceValue(func() *shape.Schema { return shape.Embedded("policy.json") })

// Parse reads a policy. Each line of an error names the file, the line, the
// mistake and, where there is one, the likely fix.
func Parse(name string, source []byte) (*Policy, error) {
	doc, err := yamlv.Parse(name, source)
	if err != nil {
		return nil, err
	}
	p, err := yamlv.Decode[Policy](doc, schema())
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(bytes.ReplaceAll(jsonv.TrimBOM(source), []byte("\r\n"), []byte("\n")))
	p.Version, p.Outbound = hex.EncodeToString(sum[:6]), reachesOut(doc.Value)
	c := &compiler{Document: doc, policy: p, budgets: map[string]bool{}}
	c.compile()
	if err := doc.Err(); err != nil {
		return nil, err
	}
	c.warn()
	return p, nil
}

// ReadFile parses the policy in a file, and returns its text too.
func ReadFile(path string) (*Policy, []byte, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	p, err := Parse(path, source)
	return p, source, err
}

// compiler checks what a schema cannot, and prepares a policy for use.
type compiler struct {
	*yamlv.Document
	policy  *Policy
	budgets map[string]bool
}

func (c *compiler) compile() {
	p, top := c.policy, yamlv.Path{}
	c.settings()
	p.toolNames = slices.Sorted(maps.Keys(p.Tools))
	for _, name := range p.toolNames {
		p.Tools[name].Name = name
		c.tool(top.In("tools", name), p.Tools[name])
	}
	for i, rule := range p.Rules {
		c.rule(top.At("rules", i), rule, nil)
	}
	for i, budget := range p.Budgets {
		c.budget(top.At("budgets", i), budget, nil)
	}
	for i, sequence := range p.Sequences {
		c.sequence(top.At("sequences", i), sequence)
	}
	for i, conflict := range p.Conflicts {
		c.knownTools(top.At("conflicts", i).In("tools"), conflict.Tools)
	}
	c.knownTools(top.In("originals", "tools"), p.Originals.Tools)
	c.intents()
	c.servers()
	var err error
	if p.Detector, err = inject.New(p.Detection); err != nil {
		c.Fail(top.In("detection"), "%v", err)
	}
	if p.Scrubber, err = scrub.New(p.Redaction, p.TrustedDomains); err != nil {
		c.Fail(top.In("redaction"), "%v", err)
	}
}

func (c *compiler) settings() {
	p := c.policy
	p.Limits.ToolCalls = cmp.Or(p.Limits.ToolCalls, defaultToolCalls)
	p.Limits.Repeats = cmp.Or(p.Limits.Repeats, defaultRepeats)
	p.Limits.Window, p.Limits.Memory = cmp.Or(p.Limits.Window, defaultWindow), cmp.Or(p.Limits.Memory, defaultMemory)
	p.Breaker.After = cmp.Or(p.Breaker.After, defaultBreakerAfter)
	p.Context.MaxSensitivity = cmp.Or(p.Context.MaxSensitivity, "internal")
	p.Approvals.TTL = cmp.Or(p.Approvals.TTL, defaultApprovalTTL)
	c.withinHorizon(yamlv.Path{"approvals", "ttl"}, p.Approvals.TTL)
	if at := (yamlv.Path{"approvals", "webhook"}); p.Approvals.Webhook != nil && len(c.endpoint(at, p.Approvals.Webhook)) > 0 {
		c.Fail(at, "this address takes no {placeholders}")
	}
}

func (c *compiler) withinHorizon(at yamlv.Path, d duration.Duration) {
	if time.Duration(d) > bus.Horizon {
		c.Fail(at, "must be at most %dd, which is how long state is kept", bus.Horizon/(24*time.Hour))
	}
}

func (c *compiler) knownTools(at yamlv.Path, names []string) {
	for _, name := range names {
		if c.policy.Tools[name] == nil {
			c.Fail(at, "there is no tool %q%s", name, yamlv.Suggest(name, c.policy.toolNames))
		}
	}
}

// knownArguments catches a misspelt name where the schema lists them all. A
// check on an argument that cannot exist would never bite.
func (c *compiler) knownArguments(at yamlv.Path, t *Tool, paths []string) {
	if t == nil || t.Shape == nil || !t.Shape.Closed() {
		return
	}
	keys := t.Shape.Keys()
	for _, path := range paths {
		if name, _, _ := strings.Cut(path, "."); name != "" && name != "*" && !slices.Contains(keys, name) {
			c.Fail(at, "the schema has no argument %q%s", name, yamlv.Suggest(name, keys))
		}
	}
}

// reachesOut looks for an address or a command anywhere in the policy, so that
// it also covers keys that are added later.
func reachesOut(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, reachesOut)
	case map[string]any:
		for key, field := range v {
			_, nested := field.(map[string]any)
			if !nested && (key == "url" || key == "command") || reachesOut(field) {
				return true
			}
		}
	}
	return false
}
