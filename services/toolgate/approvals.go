package toolgate

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/record"
)

const maxWait = time.Minute

// Another tenant's approval gets the same answer as one that never was.
var errNoApproval = api.Errorf(http.StatusNotFound, "there is no such approval")

func waiting(e *action.Entry) bool {
	return e.Approval != nil && e.Approval.State == api.ApprovalPending
}

func (d *desk) listApprovals(ctx context.Context, c api.Caller, _ api.None) (api.Approvals, error) {
	files, err := d.list(ctx, c, waiting)
	var list api.Approvals
	for _, f := range files {
		list.Approvals = append(list.Approvals, f.approval())
	}
	slices.SortFunc(list.Approvals, func(a, b api.Approval) int { return a.RequestedAt.Compare(b.RequestedAt) })
	return list, err
}

func (d *desk) findApproval(ctx context.Context, c api.Caller, id string) (*file, error) {
	key, ok := action.KeyOfApproval(id)
	if !ok {
		return nil, errNoApproval
	}
	stored, err := d.Journal.Find(ctx, c.Tenant, key)
	f, err := d.unseal(ctx, stored, err)
	if err == nil && (f == nil || f.Approval == nil || f.Approval.ID != id) {
		err = errNoApproval
	}
	return f, err
}

func (d *desk) awaitApproval(ctx context.Context, c api.Caller, q api.AwaitApproval) (api.Approval, error) {
	until := time.Now().Add(min(time.Duration(q.Wait), maxWait))
	for {
		f, err := d.findApproval(ctx, c, q.ID)
		if err != nil {
			return api.Approval{}, err
		}
		if !waiting(f.Entry) || !time.Now().Before(until) {
			return f.approval(), nil
		}
		// An answer ends the wait at once. Expiry and kills write no entry, so it
		// also looks again each second.
		nap, cancel := context.WithTimeout(ctx, min(time.Until(until), time.Second))
		d.open.awaitAnswer(nap, bus.HomeOf(f.Tenant).Entry(f.Key))
		cancel()
	}
}

func (d *desk) answer(ctx context.Context, c api.Caller, answer api.Answer) (api.Approval, error) {
	if answer.Decision != "approve" && answer.Decision != "reject" {
		return api.Approval{}, api.Errorf(http.StatusBadRequest, "decision must be approve or reject")
	}
	f, err := d.findApproval(ctx, c, answer.ID)
	if err != nil {
		return api.Approval{}, err
	}
	f, err = d.change(ctx, f.Entry, func(f *file, _ ledger.Ledger) (*record.Meta, error) {
		if f.Approval == nil || f.Approval.ID != answer.ID {
			return nil, errNoApproval
		}
		person, err := d.whoAnswers(c, f, answer)
		if err != nil {
			return nil, err
		}
		if changed, err := take(f.Approval, person, answer.Decision == "approve"); !changed {
			return nil, err
		}
		meta := f.Record(record.TypeApproval, time.Now())
		meta.Actor, meta.KeyID, meta.Approver, meta.Note = c.Name, c.KeyID, person.Name, answer.Decision
		return &meta, nil
	})
	if err != nil {
		return api.Approval{}, err
	}
	return f.approval(), nil
}

// whoAnswers checks that the caller may answer, and says in whose name.
func (d *desk) whoAnswers(c api.Caller, f *file, answer api.Answer) (action.Person, error) {
	forbid := func(why string) (action.Person, error) {
		return action.Person{}, api.Errorf(http.StatusForbidden, "%s", why)
	}
	if c.Role == api.Platform {
		switch {
		case f.Approval.By != events.ByUser:
			return forbid("this approval needs an approver's key")
		case answer.User != f.User:
			return forbid(`"user" must name the user whom the action is for`)
		}
		return action.Person{Name: "user", UserRef: f.UserRef}, nil
	}
	requester := strings.EqualFold(c.User, f.User) || strings.EqualFold(c.Name, f.User)
	if requester && f.Approval.By == events.ByApprover && answer.Decision == "approve" {
		return forbid("nobody may approve their own request")
	}
	person := action.Person{Name: c.Name}
	if c.User != "" {
		person.UserRef = d.Vault.Root.Tenant(f.Tenant).UserRef(c.User)
	}
	return person, nil
}

// take applies one person's answer. Giving the same answer again changes
// nothing, so it is safe to retry. Until an approval is used, it can be rejected.
func take(a *action.Approval, person action.Person, approves bool) (changed bool, err error) {
	again := slices.ContainsFunc(a.Approvers, func(p action.Person) bool {
		return strings.EqualFold(p.Name, person.Name) || p.UserRef != "" && p.UserRef == person.UserRef
	})
	switch {
	case !approves && a.Open():
		a.State, a.RejectedBy = api.ApprovalRejected, person.Name
	case !approves && a.State == api.ApprovalRejected, approves && again && (a.Open() || a.State == api.ApprovalUsed):
		return false, nil
	case a.State != api.ApprovalPending:
		return false, api.Errorf(http.StatusConflict, "the approval is %s, and takes no answer", a.State)
	default:
		if a.Approvers = append(a.Approvers, person); len(a.Approvers) >= a.Needed {
			a.State = api.ApprovalApproved
		}
	}
	return true, nil
}
