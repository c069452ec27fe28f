package toolgate

import (
	"context"

	"github.com/interlock-guard/interlock/internal/api"
)

// backlog counts by what is stored in the clear, so it opens no action.
func (d *desk) backlog(ctx context.Context, c api.Caller, _ api.None) (api.Backlog, error) {
	entries, err := d.open.current(ctx)
	var backlog api.Backlog
	for _, e := range entries {
		switch {
		case !c.Sees(e.Tenant):
		case waiting(e):
			backlog.Approvals++
		case unknown(e):
			backlog.UnknownActions++
		}
	}
	return backlog, err
}
