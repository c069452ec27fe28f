package simulate

import (
	stdjson "encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/shape"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Suite is a file of test cases. schemas/policy-test.json describes each key.
type Suite struct {
	Policy string `json:"policy,omitempty"`
	Cases  []Case `json:"cases"`

	doc *yamlv.Document
}

// Case is a story in a world of its own.
type Case struct {
	Name    string      `json:"name"`
	Tenant  string      `json:"tenant,omitempty"`
	MaxRisk policy.Risk `json:"max_risk,omitempty"`
	Who
	Steps []Step `json:"steps"`
}

// Who says in whose name a step is taken. A step's own keys override its case's.
type Who struct {
	User    string   `json:"user,omitempty"`
	Roles   []string `json:"roles,omitzero"`
	Agent   string   `json:"agent,omitempty"`
	Session string   `json:"session,omitempty"`
	Parent  string   `json:"parent,omitempty"`
}

// Step is an event and the verdict that it must get, an answer to the last
// approval, or a pause.
type Step struct {
	Message *events.Message     `json:"message,omitzero"`
	Context *events.Context     `json:"context,omitzero"`
	Plan    *events.Plan        `json:"plan,omitzero"`
	Call    *events.ToolCall    `json:"call,omitzero"`
	Result  *events.ToolResult  `json:"result,omitzero"`
	Output  *events.Output      `json:"output,omitzero"`
	Memory  *events.MemoryWrite `json:"memory,omitzero"`
	Answer  string              `json:"answer,omitempty"`
	Wait    duration.Duration   `json:"wait,omitzero"`

	Who
	Tokens   int32              `json:"tokens,omitzero"`
	Resource stdjson.RawMessage `json:"resource,omitzero"`

	// Expect defaults to allow, so that no step goes unchecked.
	Expect  events.Decision `json:"expect,omitempty"`
	Reasons []string        `json:"reasons,omitempty"`
	Intent  string          `json:"intent,omitempty"`
	Tools   []string        `json:"tools,omitzero"`
	Text    *string         `json:"text,omitzero"`
}

var suiteSchema = sync.OnceValue(func() *shape.Schema { return shape.Embedded("policy-test.json") })

// ReadSuite reads a file of cases. Its policy is named relative to it.
func ReadSuite(path string) (*Suite, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	doc, err := yamlv.Parse(path, source)
	if err != nil {
		return nil, err
	}
	suite, err := yamlv.Decode[Suite](doc, suiteSchema())
	if err != nil {
		return nil, err
	}
	if suite.doc = doc; suite.Policy != "" && !filepath.IsAbs(suite.Policy) {
		suite.Policy = filepath.Join(filepath.Dir(path), suite.Policy)
	}
	for i, c := range suite.Cases {
		for j, s := range c.Steps {
			if s.acts() != 1 {
				doc.Fail(yamlv.Path{}.At("cases", i).At("steps", j), "needs exactly one of message, context, plan, call, result, output, memory, answer and wait")
			}
		}
	}
	return suite, doc.Err()
}

func (s Step) acts() int {
	n := 0
	for _, set := range []bool{
		s.Message != nil, s.Context != nil, s.Plan != nil, s.Call != nil, s.Result != nil, s.Output != nil, s.Memory != nil, s.Answer != "", s.Wait != 0,
	} {
		if set {
			n++
		}
	}
	return n
}
