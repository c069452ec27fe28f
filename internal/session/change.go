package session

import (
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
)

// Change is what one record does to its session. It rests on LOG in the clear,
// so it holds names from the policy, counts and keyed digests, never content.
// A field left at zero changes nothing.
type Change struct {
	// Snapshot replaces the state.
	Snapshot *State `json:"snapshot,omitzero"`

	Owner  *Owner    `json:"owner,omitzero"`
	Parent *Parent   `json:"parent,omitzero"`
	Roles  *[]string `json:"roles,omitzero"`
	// Taken comes with Parent: see [State.Taken].
	Taken uint64 `json:"taken,omitzero"`
	// Event is the one that the record answers.
	Event *Event `json:"event,omitzero"`

	Tainted    bool               `json:"tainted,omitzero"`
	Flagged    bool               `json:"flagged,omitzero"`
	Read       policy.Sensitivity `json:"read,omitempty"`
	Provenance provenance.Delta   `json:"provenance,omitempty"`
	Sources    Sources            `json:"sources,omitzero"`

	Turn   *Turn          `json:"turn,omitzero"`
	Intent *events.Intent `json:"intent,omitzero"`
	// EndPlan drops the plan, before Plan sets one.
	EndPlan bool  `json:"end_plan,omitzero"`
	Plan    *Plan `json:"plan,omitzero"`
	// Spent is the step of the plan that a write used up, counted from 1, and
	// SpentBy the digest of its action id. Freed is that of a write that failed.
	Spent   int    `json:"spent,omitzero"`
	SpentBy string `json:"spent_by,omitempty"`
	Freed   string `json:"freed,omitempty"`

	Called  []string        `json:"called,omitempty"`
	Reads   map[string]Read `json:"reads,omitempty"`
	Breaker *Breaker        `json:"breaker,omitzero"`

	Redaction Redaction `json:"redaction,omitzero"`

	// These are for a standing session: see [Standing].
	Renewal *Renewal        `json:"renewal,omitzero"`
	Held    map[string]Held `json:"held,omitempty"`
	Direct  bool            `json:"direct,omitzero"`
}

// Owner is whom a session belongs to, and the agent that opened it.
type Owner struct {
	UserRef  string `json:"user_ref"`
	Agent    string `json:"agent,omitempty"`
	Standing bool   `json:"standing,omitzero"`
	// Holder is the id of the agent key that opened it through the chat proxy.
	Holder string `json:"holder,omitempty"`
}

// Event stands for an event by two digests: of its source and id, and of the rest.
type Event struct {
	Key     uint64 `json:"key"`
	Content uint64 `json:"content"`
}

// Turn counts what happened since the user last spoke.
type Turn struct {
	Number  int       `json:"number,omitzero"`
	Started time.Time `json:"started"`
	Calls   int       `json:"calls,omitzero"`
	Tokens  int64     `json:"tokens,omitzero"`
	// Repeats is how often in a row the call with the fingerprint Last was made.
	Last    string `json:"last,omitempty"`
	Repeats int    `json:"repeats,omitzero"`
	// Strikes are the refusals and drifts that count toward the breaker.
	Strikes int `json:"strikes,omitzero"`
	// Trail lets the injection detector read the next message as going on from this one.
	Trail inject.Trail `json:"trail,omitempty"`
}

// Read is a released call that changes nothing, and so needs no ledger entry.
type Read struct {
	Tool        string          `json:"tool"`
	Fingerprint string          `json:"fingerprint"`
	Call        provenance.Call `json:"call,omitzero"`
	// Charges and ReleasedAt are kept until the result has settled its budgets.
	Charges    []budget.Charge `json:"charges,omitempty"`
	ReleasedAt time.Time       `json:"released_at,omitzero"`
}

// Breaker stops a session's side of the work. The zero value is lifted.
type Breaker struct {
	Tripped bool `json:"tripped,omitzero"`
	// Until is zero when only a responder can lift it.
	Until time.Time `json:"until,omitzero"`
}

// Holds reports whether the breaker stops calls at a time.
func (b Breaker) Holds(now time.Time) bool {
	return b.Tripped && (b.Until.IsZero() || now.Before(b.Until))
}

// BreakerKey is the ledger key under which responders find a tripped breaker.
func BreakerKey(token string) string { return "breaker." + token }

// BreakerPrefix begins the id of a breaker; the session's token follows.
const BreakerPrefix = "br_"
