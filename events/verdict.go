package events

import (
	"encoding/json"
	"time"
)

// Decision is the answer to a step. Anything but [Allow], the zero value
// included, means that the caller must not go on.
type Decision string

// The decisions.
const (
	Allow           Decision = "allow"
	Deny            Decision = "deny"
	RequireApproval Decision = "require_approval"
	// Duplicate means that the action was already released: do not run it.
	Duplicate Decision = "duplicate"
)

// Verdict is the data of an [TypeVerdict] event.
type Verdict struct {
	Decision Decision `json:"decision"`
	Reasons  []Reason `json:"reasons"`
	Content
	Findings []Finding `json:"findings,omitempty"`
	Intent   *Intent   `json:"intent,omitzero"`
	// Tools are those that the model may be shown.
	Tools    []string  `json:"tools,omitzero"`
	Approval *Approval `json:"approval,omitzero"`
	Action   *Action   `json:"action,omitzero"`
	// Unchecked names what could not be scanned.
	Unchecked []string `json:"unchecked,omitempty"`
	// WouldDecide is set in observe mode.
	WouldDecide   Decision `json:"would_decide,omitempty"`
	PolicyVersion string   `json:"policy_version"`
	// Record is the id of the audit record.
	Record string `json:"record,omitempty"`
}

// Content is what the caller is to use in place of what it sent.
type Content struct {
	Text      *string         `json:"text,omitzero"`
	Items     []Item          `json:"items,omitzero"`
	Dropped   []Dropped       `json:"dropped,omitempty"`
	Result    json.RawMessage `json:"result,omitzero"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	// Carry goes into the next piece of a stream.
	Carry string `json:"carry,omitempty"`
}

// Allowed reports whether the caller may go on.
func (v Verdict) Allowed() bool { return v.Decision == Allow }

// Has reports whether one of the reasons has the code.
func (v Verdict) Has(code Code) bool {
	for _, r := range v.Reasons {
		if r.Code == code {
			return true
		}
	}
	return false
}

// Reason is one ground for a decision.
type Reason struct {
	Code Code `json:"code"`
	// Message is safe to show the model.
	Message string `json:"message"`
	Rule    string `json:"rule"`
}

// Code classifies a [Reason].
type Code string

// The reason codes.
const (
	CodeSessionMismatch   Code = "session_mismatch"
	CodeInjection         Code = "injection"
	CodeUnknownTool       Code = "unknown_tool"
	CodeUnpinnedTool      Code = "unpinned_tool"
	CodeForbiddenTool     Code = "forbidden_tool"
	CodeRole              Code = "role"
	CodeIntent            Code = "intent"
	CodeInvalidArguments  Code = "invalid_arguments"
	CodeRule              Code = "rule"
	CodeSequence          Code = "sequence"
	CodePlanDrift         Code = "plan_drift"
	CodeInvalidPlan       Code = "invalid_plan"
	CodeUntrustedTarget   Code = "untrusted_target"
	CodeSensitiveData     Code = "sensitive_data"
	CodeRisk              Code = "risk"
	CodeLookupFailed      Code = "lookup_failed"
	CodeActionMismatch    Code = "action_mismatch"
	CodeAlreadyReleased   Code = "already_released"
	CodePossibleDuplicate Code = "possible_duplicate"
	CodeUnknownAction     Code = "unknown_action"
	CodeApprovalRejected  Code = "approval_rejected"
	CodeApprovalExpired   Code = "approval_expired"
	CodeApprovalVoid      Code = "approval_void"
	CodeLimit             Code = "limit"
	CodeBudget            Code = "budget"
	CodeEgress            Code = "egress"
	CodeNoSandbox         Code = "no_sandbox"
	CodeKilled            Code = "killed"
	CodeInternal          Code = "internal_error"

	// These say why a context item was dropped, as do CodeRole and CodeInjection.
	CodeTenant       Code = "tenant"
	CodeSensitivity  Code = "sensitivity"
	CodeStatus       Code = "status"
	CodeNotEffective Code = "not_effective"
	CodeQuarantined  Code = "quarantined"
)

// Dropped names a context item that was not admitted.
type Dropped struct {
	ID   string `json:"id"`
	Code Code   `json:"code"`
}

// Finding locates something that a detector found, in UTF-8 bytes. It never
// holds the value.
type Finding struct {
	Type  string `json:"type"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	// Path is a JSON pointer to the string that the offsets refer to, where the
	// data holds more than one.
	Path string `json:"path,omitempty"`
	Rule string `json:"rule,omitempty"`
}

// Intent declares what a message asks for, and what that grants.
type Intent struct {
	Name         string   `json:"name"`
	Risk         string   `json:"risk,omitempty"`
	Confidence   float64  `json:"confidence"`
	Capabilities []string `json:"capabilities"`
	// Constraints are the names of the rules that hold while this intent does.
	Constraints []string `json:"constraints,omitempty"`
	// Clarify asks the agent to find out what the user wants. Reads stay open.
	Clarify bool `json:"clarify,omitzero"`
}

// Party says who can give an approval.
type Party string

// The parties. An approver can also answer for a user.
const (
	ByUser     Party = "user"
	ByApprover Party = "approver"
)

// Approval tells the caller whom to ask.
type Approval struct {
	ID        string    `json:"id"`
	By        Party     `json:"by"`
	Needed    int       `json:"needed"`
	ExpiresAt time.Time `json:"expires_at"`
	Summary   string    `json:"summary"`
}

// ActionState is where an action stands.
type ActionState string

// The states of an action.
const (
	Pending   ActionState = "pending"
	Executing ActionState = "executing"
	Succeeded ActionState = "succeeded"
	Failed    ActionState = "failed"
	Unknown   ActionState = "unknown"
)

// Action describes the action that a call or a result belongs to.
type Action struct {
	// ID is given only where the caller chose none, as over MCP.
	ID      string      `json:"id,omitempty"`
	State   ActionState `json:"state"`
	Attempt int         `json:"attempt"`
	// IdempotencyKey is for the system downstream.
	IdempotencyKey string    `json:"idempotency_key,omitempty"`
	Deadline       time.Time `json:"deadline,omitzero"`
	// ReleasedTo is the id of the event that was allowed.
	ReleasedTo string `json:"released_to,omitempty"`
	// RunByGate means that Interlock runs the tool itself. The caller neither runs
	// it nor reports a result: the verdict on the call has the result.
	RunByGate bool `json:"run_by_gate,omitzero"`
	// Result is that of a finished action, redacted.
	Result json.RawMessage `json:"result,omitzero"`
}
