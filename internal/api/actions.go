package api

import (
	"encoding/json"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/record"
)

// ApprovalState is where an approval stands.
type ApprovalState string

// The states of an approval. Only a pending one can be answered.
const (
	ApprovalPending  ApprovalState = "pending"
	ApprovalApproved ApprovalState = "approved"
	ApprovalUsed     ApprovalState = "used"
	ApprovalRejected ApprovalState = "rejected"
	ApprovalExpired  ApprovalState = "expired"
	ApprovalVoid     ApprovalState = "void"
)

// Action is a call that has side effects or was held, as a person sees it.
type Action struct {
	ActionID  string        `json:"action_id"`
	Tenant    string        `json:"tenant"`
	SessionID string        `json:"session_id"`
	User      string        `json:"user"`
	AgentID   string        `json:"agent_id,omitempty"`
	Tool      string        `json:"tool"`
	Action    events.Action `json:"action"`
	// Arguments are exactly those that will run. They are kept only for a call
	// that was held.
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Targets are the arguments that say to whom or to what, by name.
	Targets map[string]string `json:"targets,omitempty"`
	Origins []record.Origin   `json:"origins,omitempty"`
	// DryRun is set for a held command that may change a folder.
	DryRun *DryRun `json:"dry_run,omitzero"`
	// Reversible is false for an action that cannot be undone.
	Reversible bool `json:"reversible"`
}

// Approval is what an approver decides on.
type Approval struct {
	events.Approval
	State ApprovalState `json:"state"`
	Action
	Risk            string          `json:"risk"`
	Reasons         []events.Reason `json:"reasons"`
	ResourceVersion string          `json:"resource_version,omitempty"`
	RequestedAt     time.Time       `json:"requested_at"`
	// Approvers have approved so far; RejectedBy refused.
	Approvers  []string `json:"approvers"`
	RejectedBy string   `json:"rejected_by,omitempty"`
}

// Approvals lists those that wait, oldest first.
type Approvals struct {
	Approvals []Approval `json:"approvals"`
}

// AwaitApproval reads an approval, waiting up to Wait while it is pending.
type AwaitApproval struct {
	ID   string            `json:"id"`
	Wait duration.Duration `json:"wait"`
}

// Answer decides an approval.
type Answer struct {
	ID string `json:"id"`
	// Decision is "approve" or "reject".
	Decision string `json:"decision"`
	// User is whom a platform answers for.
	User string `json:"user"`
}

// Actions lists those whose outcome is unknown, oldest first.
type Actions struct {
	Actions []Action `json:"actions"`
}

// Resolution settles an action whose outcome is unknown.
type Resolution struct {
	ID string `json:"id"`
	// Status is "succeeded" or "failed".
	Status events.ActionState `json:"status"`
	// User is needed only where several users have an action of this id.
	User   string `json:"user"`
	Reason string `json:"reason"`
}

// The routes for approvals and actions.
var (
	ListApprovals = route[None, Approvals](Spec{
		Pattern: "GET /v1/approvals", Summary: "List the approvals that wait", Service: "toolgate", Roles: []Role{Approver},
	})
	GetApproval = route[AwaitApproval, Approval](Spec{
		Pattern: "GET /v1/approvals/{id}", Summary: "Read an approval, or wait for its answer", Service: "toolgate", Roles: []Role{Approver, Platform},
	})
	AnswerApproval = route[Answer, Approval](Spec{
		Pattern: "POST /v1/approvals/{id}", Summary: "Approve or reject", Service: "toolgate", Roles: []Role{Approver, Platform},
	})
	ListUnknownActions = route[None, Actions](Spec{
		Pattern: "GET /v1/actions", Summary: "List the actions whose outcome is unknown", Service: "toolgate", Roles: []Role{Approver, Responder},
	})
	ResolveAction = route[Resolution, Action](Spec{
		Pattern: "POST /v1/actions/{id}/resolve", Summary: "Settle an action whose outcome is unknown", Service: "toolgate", Roles: []Role{Approver, Responder, Platform},
	})
)
