package policy

import (
	"cmp"
	"errors"
	"math"

	"cel.dev/cel-go/cel"
	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Unit is what a budget counts.
type Unit string

// The units. Calls, or their sum, are paid before a release. Tokens and seconds
// are known only afterwards, so they refuse what comes once they are used up.
const (
	Calls   Unit = "calls"
	Tokens  Unit = "tokens"
	Seconds Unit = "seconds"
)

// Owner is whose budget it is.
type Owner string

// The owners.
const (
	PerTurn    Owner = "turn"
	PerSession Owner = "session"
	PerUser    Owner = "user"
	PerTenant  Owner = "tenant"
)

// Budget limits what steps add up to.
type Budget struct {
	Name   string            `json:"name"`
	Tools  Names             `json:"tools"`
	Sum    string            `json:"sum"`
	Of     Unit              `json:"of"`
	Max    decimal.Decimal   `json:"max"`
	Per    Owner             `json:"per"`
	Window duration.Duration `json:"window"`

	program cel.Program
}

// Cost is what a call would spend. An error must refuse the call.
func (b *Budget) Cost(f *Facts) (decimal.Decimal, error) {
	if b.Of != Calls {
		return decimal.Zero, nil
	}
	if b.program == nil {
		return decimal.NewFromInt(1), nil
	}
	value, err := evaluate(b.program, f)
	if err != nil {
		return decimal.Zero, err
	}
	switch v := value.Value().(type) {
	case uint64:
		return decimal.NewFromUint64(v), nil
	case int64:
		if v >= 0 {
			return decimal.NewFromInt(v), nil
		}
	case float64:
		if v >= 0 && !math.IsInf(v, 0) {
			return decimal.NewFromFloat(v), nil
		}
	}
	// A negative cost would refill the budget.
	return decimal.Zero, errors.New("the cost is not a number of zero or more")
}

// budget compiles the budget of one tool, or with a nil tool a shared one.
func (c *compiler) budget(at yamlv.Path, b *Budget, t *Tool) {
	if c.budgets[b.Name] {
		c.Fail(at, "another budget is named %q; give each a name of its own", b.Name)
	}
	c.budgets[b.Name] = true
	if b.Sum != "" {
		if b.Of != "" {
			c.Fail(at, "has both sum and of; keep one")
		}
		b.program = c.expression(at.In("sum"), b.Sum, t, cel.IntType, cel.UintType, cel.DoubleType)
	}
	b.Of = cmp.Or(b.Of, Calls)
	if b.Of == Tokens && b.Tools != nil {
		c.Fail(at, "tokens are not spent by a tool; put this under budgets, with no tools")
	}
	if b.Window == 0 && (b.Per == PerUser || b.Per == PerTenant) {
		c.Fail(at, "a budget for each %s needs a window, such as 24h", b.Per)
	}
	c.withinHorizon(at.In("window"), b.Window)
	c.knownTools(at.In("tools"), b.Tools)
	for name, tool := range c.policy.Tools {
		if b.Of != Tokens && b.Tools.Cover(name) {
			tool.Budgets = append(tool.Budgets, b)
		}
	}
}
