// Package action keeps an action's life in the ledger: its approval, its one
// release, and its outcome. An action belongs to a tenant and a user, across
// sessions.
package action

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

// Keys matches the ledger key of every action.
const Keys = "action.*.*"

// Key is the ledger key of a user's action. With no user it is the prefix of
// all users' actions of that id.
func Key(tenant vault.Key, id, userRef string) string {
	return "action." + IDDigest(tenant, id) + "." + userRef[:min(len(userRef), 16)]
}

// IDDigest stands for an action's id in its key and in its session.
func IDDigest(tenant vault.Key, id string) string { return tenant.Short("action", id) }

// IDDigest is the one in the action's key.
func (e *Entry) IDDigest() string { return strings.Split(e.Key, ".")[1] }

// Entry is an action in the ledger. It rests on LOG in the clear, but for its
// sealed parts.
type Entry struct {
	Key       string `json:"key"`
	Tenant    string `json:"tenant"`
	UserRef   string `json:"user_ref"`
	ID        string `json:"id"`
	SessionID string `json:"session_id"`
	AgentID   string `json:"agent_id,omitempty"`

	Tool   string            `json:"tool"`
	Effect provenance.Effect `json:"effect"`
	Risk   policy.Risk       `json:"risk"`
	// Fingerprint is the keyed digest of tool and canonical arguments.
	Fingerprint string `json:"fingerprint"`

	Approval *Approval `json:"approval,omitzero"`

	// Claim stays pending for a tool that does not write. Its result is sealed apart.
	Claim      events.Action   `json:"claim"`
	ReleasedAt time.Time       `json:"released_at,omitzero"`
	Charges    []budget.Charge `json:"charges,omitempty"`
	Call       provenance.Call `json:"call,omitzero"`

	SealedDetails []byte `json:"details"`
	SealedResult  []byte `json:"result,omitempty"`
}

// Details are the parts of an action that are sealed under its user's key.
type Details struct {
	User     string `json:"user"`
	ActionID string `json:"action_id"`

	// The rest is kept only for an action that was held. Arguments are exact,
	// because an approver must see what will run.
	Arguments json.RawMessage   `json:"arguments,omitzero"`
	Targets   map[string]string `json:"targets,omitempty"`
	Origins   []record.Origin   `json:"origins,omitempty"`
	Reasons   []events.Reason   `json:"reasons,omitempty"`
	DryRun    *api.DryRun       `json:"dry_run,omitzero"`
	Summary   string            `json:"summary,omitempty"`
	Marks     []kill.Mark       `json:"marks,omitempty"`
}

// Load locks and reads an action; nil if there is none.
func Load(l ledger.Ledger, key string) (*Entry, error) { return ledger.Decode[Entry](l.Get(key)) }

// Save puts the entry back.
func (e *Entry) Save(l ledger.Ledger) error { return ledger.Store(l, e.Key, e) }

// Describe seals the details into the entry.
func (e *Entry) Describe(sealer *vault.Sealer, d *Details) (err error) {
	e.SealedDetails, err = vault.SealJSON(sealer, e.Key, d)
	return err
}

// Details opens them.
func (e *Entry) Details(sealer *vault.Sealer) (Details, error) {
	return vault.OpenJSON[Details](sealer, e.Key, e.SealedDetails)
}

// Record starts the record of something that happened to the action outside a step.
func (e *Entry) Record(kind events.Type, now time.Time) record.Meta {
	m := record.New(e.Tenant, kind, now)
	m.SessionID, m.UserRef, m.AgentID, m.ActionID = e.SessionID, e.UserRef, e.AgentID, e.ID
	m.Tool, m.Effect, m.Risk, m.ArgsDigest = e.Tool, string(e.Effect), string(e.Risk), e.Fingerprint
	m.ActionState, m.Attempt = e.Claim.State, e.Claim.Attempt
	if e.Approval != nil {
		m.ApprovalID = e.Approval.ID
	}
	return m
}
