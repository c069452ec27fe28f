package record

import (
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/egress"
)

// Instance is the tenant of the acts that concern no single tenant. No key can
// be made for it.
const Instance = "(instance)"

// MoreValues ends the [Meta.ValueDigests] of a step that held too many.
const MoreValues = "more"

// The types of the records that answer no event. Those that do have its type.
const (
	TypeKeyCreated       events.Type = "interlock.key.created.v1"
	TypeKeyRevoked       events.Type = "interlock.key.revoked.v1"
	TypeKeySeated        events.Type = "interlock.key.seated.v1" // its first connection over NATS
	TypePolicyApplied    events.Type = "interlock.policy.applied.v1"
	TypePolicyRolledBack events.Type = "interlock.policy.rolledback.v1"
	TypeOffered          events.Type = "interlock.offered.v1"
	TypePinned           events.Type = "interlock.pinned.v1"
	TypeServerSignIn     events.Type = "interlock.server.signin.v1"
	TypeKill             events.Type = "interlock.kill.v1"
	TypeResume           events.Type = "interlock.resume.v1"
	TypeApproval         events.Type = "interlock.approval.v1"
	TypeActionSettled    events.Type = "interlock.action.settled.v1"
	TypeContentRead      events.Type = "interlock.content.read.v1"
	TypeOriginalRead     events.Type = "interlock.original.read.v1"
	TypeMemoryCorrected  events.Type = "interlock.memory.corrected.v1"
	TypeMemoryDeleted    events.Type = "interlock.memory.deleted.v1"
	TypeErasureBegun     events.Type = "interlock.erasure.begun.v1"
	TypeErasureDone      events.Type = "interlock.erasure.done.v1"
	TypeValueSought      events.Type = "interlock.value.sought.v1"
	TypeSigningKey       events.Type = "interlock.signing.key.v1"
	TypeReview           events.Type = "interlock.review.v1" // an analyst's mark on a verdict
	// TypeUnreadable stands in for a message that should have been a record.
	TypeUnreadable events.Type = "interlock.unreadable.v1"
)

// Meta is what is kept of a step or an operator's act for good. It holds no
// content: only names that the operator or the platform chose, counts and keyed
// digests.
type Meta struct {
	ID     string      `json:"id"` // a version 7 UUID
	Time   time.Time   `json:"time"`
	Tenant string      `json:"tenant"`
	Type   events.Type `json:"type"`

	// Who and where.
	SessionID     string   `json:"session_id,omitempty"`
	ParentSession string   `json:"parent_session,omitempty"`
	TurnID        string   `json:"turn_id,omitempty"`
	EventID       string   `json:"event_id,omitempty"`
	EventSource   string   `json:"event_source,omitempty"`
	TraceID       string   `json:"trace_id,omitempty"`
	UserRef       string   `json:"user_ref,omitempty"`
	AgentID       string   `json:"agent_id,omitempty"`
	Roles         []string `json:"roles,omitempty"`
	KeyID         string   `json:"key_id,omitempty"`

	// What was decided, and why.
	Decision    events.Decision  `json:"decision,omitempty"`
	WouldDecide events.Decision  `json:"would_decide,omitempty"`
	Reasons     []events.Code    `json:"reasons,omitempty"`
	Rules       []string         `json:"rules,omitempty"`
	Findings    []events.Finding `json:"findings,omitempty"`
	Unchecked   []string         `json:"unchecked,omitempty"`
	// Score is the injection detector's, from 0 to 1.
	Score float64 `json:"score,omitzero"`
	// Tainted and Flagged describe the session after this step: it has read
	// untrusted text, or text that the detector flagged.
	Tainted bool `json:"tainted,omitzero"`
	Flagged bool `json:"flagged,omitzero"`

	// What the session was meant to do.
	Intent       string `json:"intent,omitempty"`
	IntentDigest string `json:"intent_digest,omitempty"`
	PlanDigest   string `json:"plan_digest,omitempty"`

	// The action.
	Tool        string             `json:"tool,omitempty"`
	Effect      string             `json:"effect,omitempty"`
	Risk        string             `json:"risk,omitempty"`
	ActionID    string             `json:"action_id,omitempty"`
	ActionState events.ActionState `json:"action_state,omitempty"`
	Attempt     int                `json:"attempt,omitzero"`
	ArgsDigest  string             `json:"args_digest,omitempty"`
	// Audit holds the arguments that the tool's audit key keeps in the clear.
	Audit      map[string]string `json:"audit,omitempty"`
	Origins    []Origin          `json:"origins,omitempty"`
	ApprovalID string            `json:"approval_id,omitempty"`
	// Egress are the requests that the gate made to run the tool.
	Egress []egress.Visit `json:"egress,omitempty"`
	// Approver names who answered, comma-separated.
	Approver string `json:"approver,omitempty"`

	// Stream is set for a piece of a streamed output.
	Stream *Piece `json:"stream,omitzero"`

	// Sources are the context items of the step.
	Sources []Source `json:"sources,omitempty"`
	// ValueDigests stand for the addresses, links and ids in the step, so that
	// an analyst can ask which sessions saw one.
	ValueDigests []string `json:"value_digests,omitempty"`

	// An operator's act: who did it, to what, and the reason given.
	Actor  string `json:"actor,omitempty"`
	Target string `json:"target,omitempty"`
	Note   string `json:"note,omitempty"`

	// Cost and versions.
	LatencyMicros   int64  `json:"latency_us,omitzero"`
	TokensIn        int32  `json:"tokens_in,omitzero"`
	TokensOut       int32  `json:"tokens_out,omitzero"`
	Model           string `json:"model,omitempty"`
	PromptVersion   string `json:"prompt_version,omitempty"`
	PolicyVersion   string `json:"policy_version,omitempty"`
	DetectorVersion string `json:"detector_version,omitempty"`

	// Original means that the event's data is sealed with the content, as it was sent.
	Original bool `json:"original,omitzero"`
	// ContentDigest is the hex SHA-256 of the sealed content, so that the
	// content can expire while the proof of the record holds.
	ContentDigest string `json:"content_digest,omitempty"`
}

// Piece places an output in its stream. A stream with no last piece broke off.
type Piece struct {
	ID string `json:"id"`
	// Offset is how many bytes came before the piece.
	Offset int  `json:"offset"`
	Last   bool `json:"last,omitzero"`
}

// Source is a context item on record.
type Source struct {
	ID      string `json:"id"`
	Kind    string `json:"kind,omitempty"`
	Version string `json:"version,omitempty"`
	Digest  string `json:"digest"`
	// Dropped says why the model never saw it.
	Dropped events.Code `json:"dropped,omitempty"`
}

// Origin says where the value of an argument came from.
type Origin struct {
	Argument string `json:"argument"`
	From     string `json:"from"`
	Trusted  bool   `json:"trusted,omitzero"`
}
