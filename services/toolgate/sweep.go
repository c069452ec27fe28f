package toolgate

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
)

const (
	sweepEvery = 250 * time.Millisecond
	// An outside call that did not help is made again after a pause that doubles.
	firstPause, longestPause = time.Second, 5 * time.Minute
	maxChores                = 32
)

// chore is something that an open action needs.
type chore func(context.Context, *action.Entry) error

type pause struct {
	length time.Duration
	until  time.Time
}

// sweep puts on record what time has decided, and makes the outside calls for
// open actions. No verdict waits for it: each step looks at the clock itself.
// Every replica sweeps, and the ledger lets one of them win.
func (d *desk) sweep(ctx context.Context) {
	var chores errgroup.Group
	chores.SetLimit(maxChores)
	defer func() { _ = chores.Wait() }()
	// An entry that changes is a new one, and starts with no pause.
	pauses := map[*action.Entry]pause{}
	for tick := time.Tick(sweepEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		now, next := time.Now(), map[*action.Entry]pause{}
		for _, e := range d.open.known() {
			do, p := d.choreOf(ctx, e, now), pauses[e]
			if do == nil {
				continue
			}
			if now.After(p.until) && chores.TryGo(func() error { return attempt(ctx, do, e) }) {
				p.length = min(max(2*p.length, firstPause), longestPause)
				p.until = now.Add(p.length)
			}
			next[e] = p
		}
		pauses = next
	}
}

func attempt(ctx context.Context, do chore, e *action.Entry) error {
	if err := do(ctx, e); err != nil && ctx.Err() == nil && api.StatusOf(err) == 0 {
		slog.Warn("an open action could not be moved on", "tool", e.Tool, "action", e.Key, "error", err)
	}
	return nil
}

func (d *desk) choreOf(ctx context.Context, e *action.Entry, now time.Time) chore {
	if e.State(now) != e.Claim.State || e.Approval.Open() && !now.Before(e.Approval.ExpiresAt) {
		return d.lapse
	}
	unheard := waiting(e) && e.Approval.By == events.ByApprover && !e.Approval.Notified
	if !unheard && e.Claim.State != events.Unknown {
		return nil
	}
	control, err := d.View.Current(ctx, 0)
	if err != nil {
		return nil
	}
	p, err := control.Policies.For(e.Tenant, e.SessionID)
	if err != nil {
		return nil
	}
	if tool := p.Tools[e.Tool]; !unheard && tool != nil && tool.Status != nil {
		return func(ctx context.Context, e *action.Entry) error { return d.reconcile(ctx, e, tool.Status) }
	}
	if unheard && p.Approvals.Webhook != nil {
		return func(ctx context.Context, e *action.Entry) error { return d.notify(ctx, e, p.Approvals.Webhook) }
	}
	return nil
}

// lapse records that an approval has ended, or that a claim is past its deadline.
func (d *desk) lapse(ctx context.Context, e *action.Entry) error {
	_, err := d.change(ctx, e, func(f *file, _ ledger.Ledger) (*record.Meta, error) {
		var meta record.Meta
		switch now := time.Now(); {
		case f.lapsed:
			meta = f.Record(record.TypeApproval, now)
			meta.Note = string(f.Approval.State)
		case f.State(now) != f.Claim.State:
			f.Claim.State = events.Unknown
			meta = f.Record(record.TypeActionSettled, now)
			meta.Note = "no result by the deadline"
		default:
			return nil, nil
		}
		return &meta, nil
	})
	return err
}

// reconcile asks the system downstream how an unknown action ended. Any answer
// but succeeded or failed leaves it unknown, a 404 too: the request may be on its way.
func (d *desk) reconcile(ctx context.Context, e *action.Entry, endpoint *policy.Endpoint) error {
	f, err := d.read(ctx, e.Tenant, e.Key)
	if f == nil || !unknown(f.Entry) {
		return err
	}
	values := map[string]string{"action_id": f.ActionID, "idempotency_key": f.Claim.IdempotencyKey}
	address, err := endpoint.Expand(func(name string) string { return values[name] })
	if err != nil {
		return err
	}
	answer, err := outcall.Get(ctx, outcall.Request{URL: address, Bearer: endpoint.Bearer, Tenant: f.Tenant, User: f.User})
	object, _ := answer.(map[string]any)
	status, _ := object["status"].(string)
	if outcome := events.ActionState(status); outcome == events.Succeeded || outcome == events.Failed {
		_, err = d.settle(ctx, f.Entry, outcome, func(m *record.Meta) { m.Actor = "status check" })
	}
	return err
}
