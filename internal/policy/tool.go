package policy

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/argcheck"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/shape"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Risk says who must agree to a call.
type Risk string

// The risks, in rising order.
const (
	Low       Risk = "low"
	Medium    Risk = "medium"
	High      Risk = "high"
	Forbidden Risk = "forbidden"
)

// Above reports whether r is the greater risk.
func (r Risk) Above(other Risk) bool {
	order := []Risk{Low, Medium, High, Forbidden}
	return slices.Index(order, r) > slices.Index(order, other)
}

// Tool is what the policy says of one tool.
type Tool struct {
	provenance.Tool
	Description  string            `json:"description"`
	Risk         Risk              `json:"risk"`
	Approvers    int               `json:"approvers"`
	Roles        []string          `json:"roles"`
	Tenants      Names             `json:"tenants"`
	Capabilities []string          `json:"capabilities"`
	Server       string            `json:"server"`
	Pin          string            `json:"pin"`
	Schema       jsontext.Value    `json:"schema"`
	Checks       argcheck.Config   `json:"checks"`
	Run          *Run              `json:"run"`
	Lookup       *Endpoint         `json:"lookup"`
	Status       *Endpoint         `json:"status"`
	Rules        []*Rule           `json:"rules"`
	Returns      Sensitivity       `json:"returns"`
	Clearance    Sensitivity       `json:"clearance"`
	Budget       *Budget           `json:"budget"`
	Timeout      duration.Duration `json:"timeout"`
	Audit        []string          `json:"audit"`
	Expose       []string          `json:"expose"`

	Name string `json:"-"`
	// Shape is nil for a tool with no schema.
	Shape   *shape.Schema     `json:"-"`
	Checker *argcheck.Checker `json:"-"`
	// Budgets are its own and the shared ones that it spends.
	Budgets []*Budget `json:"-"`
}

// Sends reports whether a call can carry data to someone outside, as far as the
// policy says: it fetches, has outgoing text or a clearance, or is a request.
func (t *Tool) Sends() bool {
	return t.Effect == provenance.Fetch || t.Effect.Writes() && len(t.Content) > 0 || t.Clearance != "" || t.Run != nil && t.Run.HTTP != nil
}

func (c *compiler) tool(at yamlv.Path, t *Tool) {
	t.Approvers = cmp.Or(t.Approvers, 1)
	var err error
	if t.Schema != nil {
		if t.Shape, err = shape.Compile(t.Schema); err != nil {
			c.Fail(at.In("schema"), "not a JSON Schema that stands alone: %v", err)
		}
	}
	if t.Run != nil {
		c.run(at, t)
	}
	t.Timeout = cmp.Or(t.Timeout, DefaultTimeout)
	c.withinHorizon(at.In("timeout"), t.Timeout)
	if t.Checker, err = argcheck.New(t.Checks); err != nil {
		c.Fail(at.In("checks"), "%v", err)
	}
	if err := t.Validate(); err != nil {
		c.Fail(at, "%v", err)
	}
	for key, names := range map[string][]string{"targets": t.Targets, "content": t.Content, "audit": t.Audit} {
		c.knownArguments(at.In(key), t, names)
	}
	if t.Lookup != nil {
		c.knownArguments(at.In("lookup"), t, c.endpoint(at.In("lookup"), t.Lookup))
	}
	if t.Status != nil {
		c.status(at.In("status"), t)
	}
	for i, rule := range t.Rules {
		c.rule(at.At("rules", i), rule, t)
	}
	if t.Budget != nil {
		t.Budget.Name, t.Budget.Tools = cmp.Or(t.Budget.Name, t.Name), Names{t.Name}
		c.budget(at.In("budget"), t.Budget, t)
	}
	if len(c.policy.Intents) > 0 && len(t.Capabilities) == 0 && t.Effect != provenance.Read && t.Risk != Forbidden {
		c.Fail(at, "the policy has intents, so a tool that does more than read needs capabilities")
	}
}

func (c *compiler) status(at yamlv.Path, t *Tool) {
	if !t.Effect.Writes() {
		c.Fail(at, "only a tool that writes has actions to settle; remove this key")
	}
	known := []string{"action_id", "idempotency_key"}
	for _, name := range c.endpoint(at, t.Status) {
		if !slices.Contains(known, name) {
			c.Fail(at, "{%s} has no value here%s", name, yamlv.Suggest(name, known))
		}
	}
}
