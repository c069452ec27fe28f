package toolgate

import (
	"context"
	"time"

	"github.com/interlock-guard/interlock/internal/action"
)

// voidApprovals puts on record the approvals that a kill switch or an erasure
// has ended. They are void without it: each use looks at the switches itself.
func (d *desk) voidApprovals(ctx context.Context) {
	// checked has the last stop that each approval is known to have outlasted.
	checked := map[*action.Entry]time.Time{}
	for tick := time.Tick(sweepEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		control, err := d.View.Current(ctx, 0)
		if err != nil {
			continue
		}
		next := map[*action.Entry]time.Time{}
		for _, e := range d.open.known() {
			// The gate that asked may have learnt of a stop later than this one.
			if stop := control.LastStop; e.Approval.Open() && stop.After(e.Approval.RequestedAt.Add(-time.Minute)) {
				if checked[e].Equal(stop) || d.lapse(ctx, e) == nil {
					next[e] = stop
				}
			}
		}
		checked = next
	}
}
