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
	"github.com/interlock-guard/interlock/internal/budget"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
)

func unknown(e *action.Entry) bool { return e.State(time.Now()) == events.Unknown }

func (d *desk) listUnknown(ctx context.Context, c api.Caller, _ api.None) (api.Actions, error) {
	files, err := d.list(ctx, c, unknown)
	slices.SortFunc(files, func(a, b *file) int { return a.ReleasedAt.Compare(b.ReleasedAt) })
	var list api.Actions
	for _, f := range files {
		list.Actions = append(list.Actions, f.action())
	}
	return list, err
}

func (d *desk) resolve(ctx context.Context, c api.Caller, r api.Resolution) (api.Action, error) {
	if r.Status != events.Succeeded && r.Status != events.Failed {
		return api.Action{}, api.Errorf(http.StatusBadRequest, "status must be succeeded or failed")
	}
	files, err := d.list(ctx, c, func(e *action.Entry) bool {
		key := d.Vault.Root.Tenant(e.Tenant)
		return e.Unsettled() && strings.HasPrefix(e.Key, action.Key(key, r.ID, "")) && (r.User == "" || key.UserRef(r.User) == e.UserRef)
	})
	switch {
	case err != nil:
		return api.Action{}, err
	case len(files) == 0:
		return api.Action{}, api.Errorf(http.StatusNotFound, "no action of this id is waiting for its outcome")
	case len(files) > 1:
		return api.Action{}, api.Errorf(http.StatusConflict, "several users have an action of this id; name the user, and the tenant if your key has none")
	}
	f, err := d.settle(ctx, files[0].Entry, r.Status, func(m *record.Meta) {
		m.Actor, m.KeyID, m.Note = c.Name, c.KeyID, screen.Note(r.Reason)
	})
	if err != nil {
		return api.Action{}, err
	}
	return f.action(), nil
}

// settle gives an unknown action its outcome. seen is the action as it was when
// the outcome was learned, which may not be taken for a later attempt's.
func (d *desk) settle(ctx context.Context, seen *action.Entry, outcome events.ActionState, sign func(*record.Meta)) (*file, error) {
	var freed *session.Change // its step of the plan, if it used one up
	if outcome == events.Failed {
		freed = &session.Change{Freed: seen.IDDigest()}
	}
	return d.changeWith(ctx, seen, freed, func(f *file, l ledger.Ledger) (*record.Meta, error) {
		now := time.Now()
		if state := f.State(now); state != events.Unknown || f.Claim.Attempt != seen.Claim.Attempt {
			// One that is executing may yet succeed, after it was freed as failed.
			return nil, api.Errorf(http.StatusConflict, "the action is %s; only an unknown one can be resolved", state)
		}
		charges, _ := f.Settle(outcome)
		meta := f.Record(record.TypeActionSettled, now)
		sign(&meta)
		return &meta, budget.Pay(l, charges, now)
	})
}
