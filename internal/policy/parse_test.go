package policy

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/events"
)

const sample = `version: 1
# A comment, with 中文.
tools:
  refund: &write
    effect: write
    risk: high
    targets: [order]
    schema:
      type: object
      properties: { order: { type: string }, cents: { type: integer } }
      additionalProperties: false
    rules:
      - name: ceiling
        when: args.cents > 500
        then: deny
    budget: { sum: args.cents, max: 1000, per: user, window: 24h }
  credit:
    <<: *write
    risk: low
sequences:
  - { name: s, after: refund, forbid: credit }
`

func TestFileAsPeopleSaveIt(t *testing.T) {
	clean, err := Parse("p.yaml", []byte(sample))
	if err != nil {
		t.Fatal(err)
	}
	if credit := clean.Tools["credit"]; credit.Risk != Low || len(credit.Rules) != 1 || len(credit.Budgets) != 1 {
		t.Fatalf("the merged tool is %+v", credit)
	}
	windows, err := Parse("p.yaml", []byte("\uFEFF"+strings.ReplaceAll(sample, "\n", "\r\n")))
	if err != nil || windows.Version != clean.Version {
		t.Fatalf("with a byte-order mark and CRLF: %v, %v", windows, err)
	}
	if framed, err := Parse("p.yaml", []byte("\n\n---\n"+sample+"\n---\n\n")); err != nil || len(framed.Tools) != 2 {
		t.Fatalf("with blank lines and markers: %v", err)
	}
}

func TestMistakesNameLineAndFix(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"tools:", "tols:", `p.yaml:3: tols: unknown key; did you mean "tools"?`},
		{"    targets:", "    target:", `p.yaml:7: tools.refund.target: unknown key; did you mean "targets"?`},
		{"risk: high", "risk: hihg", `p.yaml:6: tools.refund.risk: must be one of: low, medium, high, forbidden; did you mean "high"?`},
		{"    effect: write\n", "", "p.yaml:4: tools.refund: lacks effect"},
		{"version: 1", "version: 2", "p.yaml:1: version: must be 1"},
		{"[order]", "[ordr]", `p.yaml:7: tools.refund.targets: the schema has no argument "ordr"; did you mean "order"?`},
		{"when: args.cents", "when: args.cent", `p.yaml:14: tools.refund.rules.0.when: the schema has no argument "cent"; did you mean "cents"?`},
		{"args.cents > 500", "args.cents >", "p.yaml:14: tools.refund.rules.0.when: at column"},
		{"args.cents > 500", "usr.id == 'a'", "did you mean 'user.id'"},
		{"args.cents > 500", "user.id", "gives string, where bool is needed"},
		{"args.cents > 500", "resource.owner != user.id", "only in the rules of a tool with a lookup"},
		{"type: integer", "type: int", "p.yaml:8: tools.refund.schema: not a JSON Schema"},
		{"type: object", "$ref: file:///etc/schema.json", "p.yaml:8: tools.refund.schema: not a JSON Schema that stands alone"},
		{"window: 24h", "window: 8d", "p.yaml:16: tools.refund.budget.window: must be at most 7d"},
		{"window: 24h", "window: a day", "such as 30s, 24h or 7d"},
		{", window: 24h", "", "needs a window"},
		{"max: 1000", "max: 0100", "must be of type number"},
		{"forbid: credit", "forbid: credti", `p.yaml:21: sequences.0.forbid: there is no tool "credti"; did you mean "credit"?`},
		{", forbid: credit", "", "needs after with forbid"},
		{"    risk: low", "    risk: low\n    risk: high", `p.yaml:20: the key "risk" appears twice`},
		{"    risk: low", "\trisk: low", "in line 19, indent with spaces"},
		{"version: 1", "```yaml\nversion: 1", "remove the ``` lines"},
		{"version: 1", "version:\u00a01", "in line 1, replace the no-break space"},
		{"    risk: low", "    lookup: { url: 'https://{order}.shop.example/' }", "only in its path or query"},
		{"    risk: low", "    roles: []", "must have at least 1 item"},
		{"sequences:", "---\nsequences:", "a second document"},
		{"sequences:", "intents: { a: { examples: [x], capabilities: [pay] } }\nsequences:", "needs capabilities"},
		{sample, "# nothing", "the file is empty"},
	} {
		if _, err := Parse("p.yaml", []byte(strings.Replace(sample, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %q: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestAliasesCannotExplode(t *testing.T) {
	bomb := "version: 1\na0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 20; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, source := range []string{bomb, "version: 1\ntools: &loop { a: *loop }"} {
		if _, err := Parse("p.yaml", []byte(source)); err == nil || !strings.Contains(err.Error(), "alias") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWarnings(t *testing.T) {
	for tool, want := range map[string]string{
		"mail: { effect: write, risk: low }":                                                  "no targets",
		"run_shell: { effect: read, risk: low }":                                              "catch-all",
		"ask: { effect: read, risk: low, schema: { properties: { sql: { type: string } } } }": "catch-all",
		"mail: { effect: write, risk: low, targets: [to] }":                                   "",
		"run_shell: { effect: write, risk: forbidden }":                                       "",
	} {
		p, err := Parse("p.yaml", []byte("version: 1\ntools:\n  "+tool))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(p.Warnings); !strings.Contains(got, want) || (want == "") != (got == "[]") {
			t.Errorf("%s: got %s, want %q", tool, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("version: 1\nintents: { a: { examples: [x] } }\nbudgets: [{ name: b, max: 1e3, per: turn }]\ncontext: { clearance: { r: public } }")
	f.Fuzz(func(t *testing.T, source string) {
		p, err := Parse("p.yaml", []byte(source))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p.yaml") {
				t.Fatalf("the error names no file: %v", err)
			}
			return
		}
		intent := p.Declare(source, "", nil)
		for _, name := range p.Visible(Rights{MaxRisk: High, Intents: []*events.Intent{&intent}}) {
			if p.Tools[name].Risk == Forbidden && !p.Observes() {
				t.Fatalf("the forbidden tool %s is visible", name)
			}
		}
	})
}
