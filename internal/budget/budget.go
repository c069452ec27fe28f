// Package budget keeps what was spent of each budget in the ledger, so that it
// is exact however many gates spend it at once.
package budget

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/vault"
)

// slots is into how many parts a window is cut. Spending counts until the end
// of its part has left the window: never too short, and at most 1/60 too long.
const slots = 60

// KeyPrefix begins the ledger key of every account.
const KeyPrefix = "budget."

// ofTurn ends the key of a turn's account.
const ofTurn = ".turn"

// Spender says whose budgets a step draws on.
type Spender struct {
	Key     vault.Key
	UserRef string
	// Session is the first of its line, so that sub-agents share it.
	Session string
	Turn    int
}

// Charge is an amount on one account. A negative one gives it back.
type Charge struct {
	Account string          `json:"account"`
	Amount  decimal.Decimal `json:"amount"`
	// Until is when it stops counting, in Unix milliseconds; 0 is never.
	Until int64 `json:"until,omitzero"`
}

type account struct {
	Spent map[int64]decimal.Decimal `json:"spent"` // by Until
}

// Charge prepares an amount for a budget. Nothing is spent before [Pay].
func (s Spender) Charge(b *policy.Budget, amount decimal.Decimal, now time.Time) Charge {
	owner := []string{b.Name, string(b.Per)}
	switch b.Per {
	case policy.PerUser:
		owner = append(owner, s.UserRef)
	case policy.PerSession:
		owner = append(owner, s.Session)
	case policy.PerTurn:
		owner = append(owner, s.Session, strconv.Itoa(s.Turn))
	}
	c := Charge{Account: KeyPrefix + s.Key.Digest("budget", owner...), Amount: amount}
	if b.Per == policy.PerTurn {
		c.Account += ofTurn
	}
	if window := time.Duration(b.Window); window > 0 {
		slot := max(window/slots, time.Millisecond)
		c.Until = now.Truncate(slot).Add(slot + window).UnixMilli()
	}
	return c
}

// Spent is what counts against the account of a charge now. read is
// [ledger.Ledger.Get] or Peek.
func (c Charge) Spent(read func(key string) ([]byte, error), now time.Time) (decimal.Decimal, error) {
	a, err := load(read, c.Account, now)
	total := decimal.Zero
	for _, amount := range a.Spent {
		total = total.Add(amount)
	}
	return total, err
}

// Lock takes the accounts of the charges, in the order that every decision keeps.
func Lock(l ledger.Ledger, charges []Charge) error {
	for _, c := range slices.SortedFunc(slices.Values(charges), func(a, b Charge) int { return strings.Compare(a.Account, b.Account) }) {
		if _, err := l.Get(c.Account); err != nil {
			return err
		}
	}
	return nil
}

// Pay puts the charges on their accounts, whether or not they fit.
func Pay(l ledger.Ledger, charges []Charge, now time.Time) error {
	if err := Lock(l, charges); err != nil {
		return err
	}
	for _, c := range charges {
		a, err := load(l.Get, c.Account, now)
		if err != nil {
			return err
		}
		a.Spent[c.Until] = decimal.Max(a.Spent[c.Until].Add(c.Amount), decimal.Zero)
		if err := ledger.Store(l, c.Account, &a); err != nil {
			return err
		}
	}
	return nil
}

// Counts reports whether an account that nobody has paid to for the horizon must
// be kept. No turn lasts that long; a session may be taken up again.
func Counts(key string, entry []byte, now time.Time) bool {
	spent, err := Charge{Account: key}.Spent(func(string) ([]byte, error) { return entry, nil }, now)
	return !strings.HasSuffix(key, ofTurn) && (err != nil || spent.IsPositive())
}

// Reversed gives the charges that undo these.
func Reversed(charges []Charge) []Charge {
	reversed := slices.Clone(charges)
	for i := range reversed {
		reversed[i].Amount = reversed[i].Amount.Neg()
	}
	return reversed
}

func load(read func(key string) ([]byte, error), key string, now time.Time) (account, error) {
	stored, err := ledger.Decode[account](read(key))
	a := account{Spent: map[int64]decimal.Decimal{}}
	if stored != nil {
		for until, amount := range stored.Spent {
			if until == 0 || until > now.UnixMilli() {
				a.Spent[until] = amount
			}
		}
	}
	return a, err
}
