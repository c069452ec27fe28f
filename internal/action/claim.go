package action

import (
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/vault"
)

// State is where the action stands at a time. A claim with no result by its
// deadline is unknown: it may have run, so it is never free again.
func (e *Entry) State(now time.Time) events.ActionState {
	if e.Claim.State == events.Executing && now.After(e.Claim.Deadline) {
		return events.Unknown
	}
	return e.Claim.State
}

// Claimed reports whether the action has run or may have.
func (e *Entry) Claimed() bool {
	return e.Claim.State != events.Pending && e.Claim.State != events.Failed
}

// Unsettled reports whether it was released and nobody knows yet how it ended.
func (e *Entry) Unsettled() bool { return e.Claimed() && e.Claim.State != events.Succeeded }

// Status is the action as a verdict shows it.
func (e *Entry) Status(now time.Time) *events.Action {
	status := e.Claim
	status.State = e.State(now)
	return &status
}

// IdempotencyKey is the same in every attempt, in case one that was reported as
// failed had run.
func (e *Entry) IdempotencyKey(tenant vault.Key) string { return tenant.Digest("idempotency", e.Key) }

// Release claims the action for one event, and pays for it.
func (e *Entry) Release(l ledger.Ledger, tenant vault.Key, eventID string, charges []budget.Charge, now time.Time, timeout time.Duration) error {
	e.Claim = events.Action{
		State: events.Executing, Attempt: e.Claim.Attempt + 1, Deadline: now.Add(timeout).UTC(), ReleasedTo: eventID,
		IdempotencyKey: e.IdempotencyKey(tenant),
	}
	e.ReleasedAt, e.Charges, e.SealedResult = now, charges, nil
	return budget.Pay(l, charges, now)
}

// Settle moves a released action to an outcome, and returns the charges that
// follow from it. It refuses to undo what is known: succeeded is final, and
// failed does not go back to unknown.
func (e *Entry) Settle(outcome events.ActionState) (charges []budget.Charge, ok bool) {
	from := e.Claim.State
	if from == events.Pending && e.Claim.Attempt > 0 {
		from = events.Failed // and held again since
	}
	switch {
	case from == outcome:
		return nil, true
	case from == events.Pending || from == events.Succeeded || from == events.Failed && outcome == events.Unknown:
		return nil, false
	case outcome == events.Failed:
		charges = budget.Reversed(e.Charges)
	case from == events.Failed:
		// It ran after all, so the budget that was returned is spent, and
		// there is no second run to approve.
		if charges = e.Charges; e.Approval.Open() {
			e.Approval.State = api.ApprovalVoid
		}
	}
	// What came with the earlier state, such as a timeout's error, is not the result of this one.
	e.Claim.State, e.SealedResult = outcome, nil
	return charges, true
}

// KeepResult seals the redacted result, for the answer to a duplicate.
func (e *Entry) KeepResult(sealer *vault.Sealer, result []byte) {
	e.SealedResult = sealer.Seal(e.Key+" result", result)
}

// Result returns what was kept; nil if there is none or it was erased.
func (e *Entry) Result(sealer *vault.Sealer) []byte {
	result, _ := sealer.Open(e.Key+" result", e.SealedResult)
	return result
}
