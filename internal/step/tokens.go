package step

import (
	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/policy"
)

// Tokens is what the model spent on this step.
func (s *Step) Tokens() int64 { return int64(s.Event.TokensIn) + int64(s.Event.TokensOut) }

// checkTokens refuses new work once a budget of tokens is used up. Results and
// outputs pass: they are what the tokens were spent on.
func (s *Step) checkTokens() error {
	if kind := s.Event.Type; kind == events.TypeToolResult || kind == events.TypeOutput {
		return nil
	}
	for _, b := range s.Policy.Budgets {
		if b.Of != policy.Tokens || b.Per == policy.PerTurn && s.Event.Type == events.TypeMessage {
			continue
		}
		charge := s.Spender().Charge(b, decimal.NewFromInt(s.Tokens()), s.Now)
		spent, err := charge.Spent(s.Ledger.Peek, s.Now)
		if err != nil {
			return err
		}
		if spent.GreaterThanOrEqual(b.Max) || spent.Add(charge.Amount).GreaterThan(b.Max) {
			s.Refuse(events.CodeBudget, b.Name, "The budget of tokens is used up. Tell the user.")
		}
	}
	return nil
}

// spendTokens counts them whatever the decision, since they are gone.
func (s *Step) spendTokens() error {
	if s.Tokens() == 0 {
		return nil
	}
	s.Turn().Tokens += s.Tokens()
	s.Unrecorded = false
	var charges []budget.Charge
	for _, b := range s.Policy.Budgets {
		if b.Of == policy.Tokens {
			charges = append(charges, s.Spender().Charge(b, decimal.NewFromInt(s.Tokens()), s.Now))
		}
	}
	return budget.Pay(s.Ledger, charges, s.Now)
}
