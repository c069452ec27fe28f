package toolgate

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/vault"
)

// desk does what happens to actions between their steps: people answer and
// resolve them, and their time runs out.
type desk struct {
	*node.Node
	open *openActions
}

// file is an action with its details opened, as it stands now.
type file struct {
	*action.Entry
	action.Details
	// lapsed means that its approval has ended since it was stored.
	lapsed bool
}

// read opens an action from the ledger; nil if there is none.
func (d *desk) read(ctx context.Context, tenant, key string) (*file, error) {
	home := bus.HomeOf(tenant)
	stored, err := d.Bus.Last(ctx, home.Stream(), home.Entry(key))
	return d.unseal(ctx, stored.Data, err)
}

func (d *desk) unseal(ctx context.Context, data []byte, err error) (*file, error) {
	e, err := ledger.Decode[action.Entry](data, err)
	if e == nil {
		return nil, err
	}
	opener, err := d.Vault.Opener(ctx, e.UserRef)
	if err != nil {
		return nil, err
	}
	f := &file{Entry: e}
	if f.Details, err = e.Details(opener); errors.Is(err, vault.ErrErased) {
		// Nobody can see what would run any more, so nobody can approve it.
		if f.ActionID, f.lapsed = e.ID, e.Approval.Open(); f.lapsed {
			e.Approval.State = api.ApprovalVoid
		}
	} else if err != nil {
		return nil, err
	}
	control, err := d.View.Current(ctx, 0)
	if err != nil {
		return nil, err
	}
	f.lapsed = e.Lapse(control.Switches, f.Marks, time.Now()) || f.lapsed
	return f, nil
}

// editor changes an action, and returns the record of that. With no record,
// nothing is stored.
type editor func(*file, ledger.Ledger) (*record.Meta, error)

// change stores what edit does to an action.
func (d *desk) change(ctx context.Context, e *action.Entry, edit editor) (*file, error) {
	return d.changeWith(ctx, e, nil, edit)
}

// changeWith makes a change to the action's session too, in the same write.
func (d *desk) changeWith(ctx context.Context, e *action.Entry, also *session.Change, edit editor) (f *file, err error) {
	err = d.Journal.Update(ctx, bus.HomeOf(e.Tenant), func(txn *journal.Txn) error {
		if also != nil {
			if _, err := txn.Session(d.Vault.Root.Tenant(e.Tenant).Session(e.SessionID)); err != nil {
				return err
			}
		}
		data, err := txn.Get(e.Key)
		if f, err = d.unseal(ctx, data, err); f == nil {
			return errors.Join(err, errors.New("the action could not be read again"))
		}
		meta, err := edit(f, txn)
		if meta == nil || err != nil {
			return err
		}
		return errors.Join(f.Save(txn), txn.Append(meta, also, nil))
	})
	return f, err
}

// list opens the caller's open actions that match, by what is stored in the clear.
func (d *desk) list(ctx context.Context, c api.Caller, matches func(*action.Entry) bool) ([]*file, error) {
	entries, err := d.open.current(ctx)
	var files []*file
	for _, e := range entries {
		if !c.Sees(e.Tenant) || !matches(e) {
			continue
		}
		f, err := d.read(ctx, e.Tenant, e.Key)
		if err != nil {
			return nil, err
		}
		if f != nil && matches(f.Entry) {
			files = append(files, f)
		}
	}
	return files, err
}

func (f *file) action() api.Action {
	return api.Action{
		ActionID: f.ActionID, Tenant: f.Tenant, SessionID: f.SessionID, User: f.User, AgentID: f.AgentID, Tool: f.Tool,
		Action: *f.Status(time.Now()), Arguments: f.Arguments, Targets: f.Targets, Origins: f.Origins, DryRun: f.DryRun,
		Reversible: f.Effect != provenance.Irreversible,
	}
}

func (f *file) approval() api.Approval {
	a := f.Approval
	return api.Approval{
		Approval: a.Ticket(f.Summary), State: a.State, Action: f.action(), Risk: string(f.Risk), Reasons: f.Reasons,
		ResourceVersion: a.ResourceVersion, RequestedAt: a.RequestedAt, Approvers: a.Names(), RejectedBy: a.RejectedBy,
	}
}
