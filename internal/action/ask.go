package action

import (
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/step"
)

// Request is what an approval would be asked for.
type Request struct {
	// Approvers is how many a hold for an approver needs.
	Approvers       int
	ResourceVersion string
	// Details is called only if the step is held.
	Details func() Details
	// DryRun, if any, is called only for a new approval.
	DryRun func() *api.DryRun
}

// New starts the entry of an action that the ledger does not have.
func New(s *step.Step, key string) *Entry {
	return &Entry{
		Key: key, Tenant: s.Event.Tenant, UserRef: s.UserRef, SessionID: s.Event.SessionID, AgentID: s.Event.AgentID,
		Claim: events.Action{State: events.Pending},
	}
}

// Ask settles a step's holds, as its last check. All of them make one approval:
// it asks for that, waits for it, uses it up, or refuses because it has ended.
// It reports whether the entry changed and must be saved.
func (e *Entry) Ask(s *step.Step, r Request) (changed bool, err error) {
	if s.Refused() || s.Policy.Observes() {
		return false, nil
	}
	a := e.Approval
	if a != nil && a.State != api.ApprovalUsed {
		changed = e.Lapse(s.Switches, s.Marks, s.Now)
		if a.Open() && a.ResourceVersion != r.ResourceVersion {
			a.State, changed = api.ApprovalVoid, true
		}
		s.Meta.ApprovalID = a.ID
		if reason, ended := endings[a.State]; ended {
			s.RefuseFor(reason)
			return changed, nil
		}
	}
	wanted := approvalFor(s, r)
	switch {
	case a.Open() && a.State == api.ApprovalApproved && a.covers(wanted):
		s.Approved()
		a.State, s.Meta.Approver = api.ApprovalUsed, strings.Join(a.Names(), ",")
		return true, nil
	case len(s.Holds()) == 0:
		if changed = a.Open(); changed {
			e.Approval = nil // nothing is left to ask
		}
		return changed, nil
	}
	details := r.Details()
	if changed = !a.Open() || !a.covers(wanted); changed {
		wanted.ID, e.Approval = newApprovalID(e.Key), wanted
		details.Marks = s.Marks
		if r.DryRun != nil {
			details.DryRun = r.DryRun()
		}
		for _, hold := range s.Holds() {
			details.Reasons = append(details.Reasons, hold.Reason)
		}
		e.Claim.State = events.Pending
		err = e.Describe(s.Sealer, &details)
	}
	ticket := e.Approval.Ticket(details.Summary)
	s.Verdict.Approval = &ticket
	return changed, err
}

func approvalFor(s *step.Step, r Request) *Approval {
	a := &Approval{
		State: api.ApprovalPending, By: events.ByUser, Needed: 1, ResourceVersion: r.ResourceVersion,
		RequestedAt: s.Now.UTC(), ExpiresAt: s.Now.Add(time.Duration(s.Policy.Approvals.TTL)).UTC(),
	}
	for _, hold := range s.Holds() {
		if hold.By == events.ByApprover {
			a.By, a.Needed, a.Grounds = events.ByApprover, r.Approvers, append(a.Grounds, string(hold.Code)+" "+hold.Rule)
		}
	}
	return a
}

// covers reports whether a stands for wanted too. Whoever answers sees the exact
// call, so that settles all that a user could confirm; but an approver must have
// been told each reason that needs one.
func (a *Approval) covers(wanted *Approval) bool {
	return a.Needed >= wanted.Needed && !slices.ContainsFunc(wanted.Grounds, func(g string) bool { return !slices.Contains(a.Grounds, g) })
}

// endings are final for their action.
var endings = map[api.ApprovalState]events.Reason{
	api.ApprovalRejected: {
		Code: events.CodeApprovalRejected, Rule: "approval",
		Message: "This action was rejected. Do not try it again; tell the user.",
	},
	api.ApprovalExpired: {
		Code: events.CodeApprovalExpired, Rule: "approval",
		Message: "The approval of this action has expired. If it is still wanted, make a new action, which needs a new approval.",
	},
	api.ApprovalVoid: {
		Code: events.CodeApprovalVoid, Rule: "approval",
		Message: "The approval of this action is void: what it acts on has changed, or a kill switch was flipped. A new action needs a new approval.",
	},
}
