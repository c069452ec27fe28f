package policy

import (
	"context"
	stdjson "encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// evalTimeout stops an expression that loops over large arguments.
const evalTimeout = time.Second

// Rule refuses or holds the calls for which its condition is true.
type Rule struct {
	Name    string          `json:"name"`
	Tools   Names           `json:"tools"`
	When    string          `json:"when"`
	Then    events.Decision `json:"then"`
	Message string          `json:"message"`
	Kill    *Trip           `json:"kill"`

	program cel.Program
}

// Trip is the kill switch that a rule flips when it refuses a call.
type Trip struct {
	Scope kill.Scope        `json:"scope"`
	TTL   duration.Duration `json:"ttl"`
}

// Facts are what an expression can see. Only Arguments were written by a model.
type Facts struct {
	Tool, Tenant, User, Agent, Intent string
	Roles                             []string
	Tainted, Flagged                  bool
	Now                               time.Time
	// Arguments and Resource are from [jsonv.Decode].
	Arguments, Resource any

	variables map[string]any
}

// Applies evaluates the condition. An error must refuse the call.
func (r *Rule) Applies(f *Facts) (bool, error) {
	value, err := evaluate(r.program, f)
	if err != nil {
		return false, err
	}
	applies, ok := value.Value().(bool)
	if !ok {
		return false, errors.New("the condition is neither true nor false")
	}
	return applies, nil
}

func evaluate(program cel.Program, f *Facts) (ref.Val, error) {
	if f.variables == nil {
		f.variables = map[string]any{
			"args": celValue(f.Arguments), "resource": celValue(f.Resource),
			"tool": f.Tool, "tenant": f.Tenant, "agent": f.Agent, "now": f.Now,
			"user.id": f.User, "user.roles": f.Roles,
			"session.intent": f.Intent, "session.tainted": f.Tainted, "session.flagged": f.Flagged,
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), evalTimeout)
	defer cancel()
	value, _, err := program.ContextEval(ctx, f.variables)
	return value, err
}

// celValue gives whole numbers as integers however they are spelled, so that
// none is rounded on its way into a comparison.
func celValue(value any) any {
	switch v := value.(type) {
	case map[string]any:
		object := make(map[string]any, len(v))
		for name, field := range v {
			object[name] = celValue(field)
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i, element := range v {
			list[i] = celValue(element)
		}
		return list
	case stdjson.Number:
		number := decimal.RequireFromString(string(v))
		switch whole := number.BigInt(); {
		case number.IsInteger() && whole.IsInt64():
			return whole.Int64()
		case number.IsInteger() && whole.IsUint64():
			return whole.Uint64()
		}
		return number.InexactFloat64()
	}
	return value
}

var celEnv = sync.OnceValues(func() (*cel.Env, error) {
	object := cel.MapType(cel.StringType, cel.DynType)
	return cel.NewEnv(
		cel.CrossTypeNumericComparisons(true), cel.OptionalTypes(), ext.Strings(), ext.Lists(),
		cel.Variable("args", object), cel.Variable("resource", object),
		cel.Variable("tool", cel.StringType), cel.Variable("tenant", cel.StringType),
		cel.Variable("agent", cel.StringType), cel.Variable("now", cel.TimestampType),
		cel.Variable("user.id", cel.StringType), cel.Variable("user.roles", cel.ListType(cel.StringType)),
		cel.Variable("session.intent", cel.StringType),
		cel.Variable("session.tainted", cel.BoolType), cel.Variable("session.flagged", cel.BoolType),
	)
})

// rule compiles a rule of one tool, or with a nil tool a shared one.
func (c *compiler) rule(at yamlv.Path, r *Rule, t *Tool) {
	if t != nil && r.Tools != nil {
		c.Fail(at.In("tools"), "a tool's own rule applies to that tool; remove this key, or move the rule to the top level")
	}
	if r.Kill != nil && r.Then != events.Deny {
		c.Fail(at.In("kill"), "only a rule that denies can flip a kill switch")
	}
	c.knownTools(at.In("tools"), r.Tools)
	r.program = c.expression(at.In("when"), r.When, t, cel.BoolType)
}

// expression compiles CEL that must give one of the wanted types.
func (c *compiler) expression(at yamlv.Path, source string, t *Tool, want ...*cel.Type) cel.Program {
	env, err := celEnv()
	if err != nil {
		c.Fail(at, "%v", err)
		return nil
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		c.Fail(at, "at column %d: %s; an expression sees args, resource, tool, tenant, agent, now, user.id, user.roles, session.intent, session.tainted and session.flagged",
			first.Location.Column()+1, strings.TrimSuffix(first.Message, " (in container '')"))
		return nil
	}
	fits := checked.OutputType().IsExactType(cel.DynType)
	for _, kind := range want {
		fits = fits || checked.OutputType().IsExactType(kind)
	}
	if !fits {
		c.Fail(at, "gives %s, where %s is needed", checked.OutputType(), want[0])
	}
	ast.PostOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() == ast.SelectKind && e.AsSelect().Operand().AsIdent() == "args" {
			c.knownArguments(at, t, []string{e.AsSelect().FieldName()})
		}
		if e.AsIdent() == "resource" && (t == nil || t.Lookup == nil) {
			c.Fail(at, "resource has a value only in the rules of a tool with a lookup")
		}
	}))
	program, err := env.Program(checked, cel.EvalOptions(cel.OptOptimize), cel.InterruptCheckFrequency(100))
	if err != nil {
		c.Fail(at, "%v", err)
	}
	return program
}
