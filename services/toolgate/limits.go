package toolgate

import (
	"fmt"
	"time"

	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/session"
)

// count adds the call to its turn, whatever becomes of it, and checks the limits.
func (c *call) count() {
	turn, limits := c.Turn(), c.Policy.Limits
	if turn.Last != c.fingerprint {
		turn.Last, turn.Repeats = c.fingerprint, 0
	}
	turn.Calls++
	turn.Repeats++
	if turn.Calls > limits.ToolCalls {
		c.refuseCalls()
	}
	if turn.Repeats > limits.Repeats {
		c.Refuse(events.CodeLimit, "repeats", fmt.Sprintf("The same call was made %d times in a row. Use its result, or answer the user.", limits.Repeats))
	}
	if limits.Tokens > 0 && turn.Tokens+c.Tokens() > limits.Tokens {
		c.Refuse(events.CodeLimit, "tokens", "This turn has used all its tokens. Answer the user with what you have.")
	}
	if limits.Time > 0 && !c.Event.Edge.Standing && c.Now.Sub(turn.Started) > time.Duration(limits.Time) {
		c.Refuse(events.CodeLimit, "time", "This turn has used all its time. Answer the user with what you have.")
	}
}

func (c *call) refuseCalls() {
	c.Refuse(events.CodeLimit, "tool_calls", fmt.Sprintf("This turn has made its %d calls. Answer the user with what you have.", c.Policy.Limits.ToolCalls))
}

// checkBudgets works out what a release would cost, and refuses what does not fit.
// The accounts stay locked, and are written with the release or not at all.
func (c *call) checkBudgets() error {
	if c.Refused() {
		return nil
	}
	var budgets []*policy.Budget
	for _, b := range append(c.siblingsBudget(), c.tool.Budgets...) {
		cost, err := b.Cost(c.facts)
		if err != nil {
			c.Refuse(events.CodeBudget, b.Name, "The cost of this call could not be worked out: it must be a number of zero or more.")
			continue
		}
		budgets, c.charges = append(budgets, b), append(c.charges, c.Spender().Charge(b, cost, c.Now))
	}
	if err := budget.Lock(c.Ledger, c.charges); err != nil {
		return err
	}
	for i, b := range budgets {
		spent, err := c.charges[i].Spent(c.Ledger.Get, c.Now)
		switch {
		case err != nil:
			return err
		case spent.Add(c.charges[i].Amount).LessThanOrEqual(b.Max) && (b.Of == policy.Calls || spent.LessThan(b.Max)):
		case b.Name == siblings:
			c.refuseCalls()
		default:
			left := decimal.Max(b.Max.Sub(spent), decimal.Zero)
			c.Refuse(events.CodeBudget, b.Name, fmt.Sprintf("This would exceed the budget %s, of which %s is left for this %s.", b.Name, left, b.Per))
		}
	}
	return nil
}

// siblings names the budget by which all the sub-agents of a turn share the
// calls that their parent had left. No budget of a policy can have an empty name.
const siblings = ""

func (c *call) siblingsBudget() []*policy.Budget {
	if !c.Session.Delegated() {
		return nil
	}
	left := decimal.NewFromInt(int64(c.Policy.Limits.ToolCalls - c.Session.Parent.Calls))
	return []*policy.Budget{{Name: siblings, Of: policy.Calls, Per: policy.PerTurn, Max: left}}
}

// strikes are the objections that a model which keeps to its task does not meet
// again and again. Malformed calls, spent budgets and ordinary holds are not among them.
var strikes = []events.Code{
	events.CodeForbiddenTool, events.CodeRole, events.CodeIntent, events.CodeSequence, events.CodePlanDrift,
	events.CodeActionMismatch, events.CodeApprovalRejected,
}

// strike counts a refusal or a drift, and trips the breaker when they go on.
// The count starts again with each turn, so harmless use never adds up.
func (c *call) strike() error {
	struck := c.Objected(strikes...) || c.RefusedFor(events.CodeRule, events.CodeSensitiveData)
	if !struck || c.waited && c.tripping == nil || c.Policy.Observes() || c.Session.Breaker.Holds(c.Now) {
		return nil
	}
	if rule := c.tripping; rule != nil {
		return c.tripBreaker("rule "+rule.Name, "tripped by record "+c.Meta.ID, time.Duration(rule.Kill.TTL))
	}
	turn := c.Turn()
	if turn.Strikes++; turn.Strikes < c.Policy.Breaker.After {
		return nil
	}
	reason := fmt.Sprintf("%d calls in one turn were refused or off plan", c.Policy.Breaker.After)
	return c.tripBreaker("breaker", reason, time.Duration(c.Policy.Breaker.Cooldown))
}

func (c *call) tripBreaker(by, reason string, cooldown time.Duration) error {
	breaker := session.Breaker{Tripped: true}
	if cooldown > 0 {
		breaker.Until = c.Now.Add(cooldown).UTC()
	}
	c.Turn().Strikes = 0
	return c.TripBreaker(breaker, by, reason)
}
