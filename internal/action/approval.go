package action

import (
	"crypto/rand"
	"regexp"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

// Approval is the permission that a held action waits for. It lives in the
// action's entry, which binds it to tenant, user, tool and arguments.
type Approval struct {
	ID          string            `json:"id"`
	State       api.ApprovalState `json:"state"`
	By          events.Party      `json:"by"`
	Needed      int               `json:"needed"`
	RequestedAt time.Time         `json:"requested_at"`
	ExpiresAt   time.Time         `json:"expires_at"`
	// Grounds name the holds for an approver that it was asked for.
	Grounds         []string `json:"grounds,omitempty"`
	ResourceVersion string   `json:"resource_version,omitempty"`

	Approvers  []Person `json:"approvers,omitempty"`
	RejectedBy string   `json:"rejected_by,omitempty"`
	// Notified means that the webhook was told.
	Notified bool `json:"notified,omitzero"`
}

// Person is someone who answered.
type Person struct {
	Name string `json:"name"`
	// UserRef is set when their key is bound to a user.
	UserRef string `json:"user_ref,omitempty"`
}

// Open reports whether the approval may yet be used, as far as it is stored.
func (a *Approval) Open() bool {
	return a != nil && (a.State == api.ApprovalPending || a.State == api.ApprovalApproved)
}

// Names lists who approved.
func (a *Approval) Names() []string {
	names := make([]string, len(a.Approvers))
	for i, person := range a.Approvers {
		names[i] = person.Name
	}
	return names
}

// Ticket is the approval as a verdict shows it.
func (a *Approval) Ticket(summary string) events.Approval {
	return events.Approval{ID: a.ID, By: a.By, Needed: a.Needed, ExpiresAt: a.ExpiresAt, Summary: summary}
}

// Lapse ends an open approval that has expired, or that a kill switch with one
// of the marks has met since it was asked for. It reports whether it did.
func (e *Entry) Lapse(switches kill.Board, marks []kill.Mark, now time.Time) bool {
	a := e.Approval
	switch {
	case !a.Open():
		return false
	case switches.FlippedSince(e.Tenant, marks, a.RequestedAt):
		a.State = api.ApprovalVoid
	case !now.Before(a.ExpiresAt):
		a.State = api.ApprovalExpired
	}
	return !a.Open()
}

// An approval's id holds its action's key, so that no index is needed to find it.
var approvalID = regexp.MustCompile(`^ap_([0-9a-f]{16})([0-9a-f]{16})[a-z2-7]{8}$`)

func newApprovalID(key string) string {
	return "ap_" + strings.Join(strings.Split(key, ".")[1:], "") + strings.ToLower(rand.Text()[:8])
}

// KeyOfApproval gives the ledger key that an approval's id points to.
func KeyOfApproval(id string) (string, bool) {
	parts := approvalID.FindStringSubmatch(id)
	if parts == nil {
		return "", false
	}
	return "action." + parts[1] + "." + parts[2], true
}
