package pipeline

import (
	"context"
	"log/slog"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
)

// trip has the control service flip the switches that rules asked for, before
// their verdict is heard. That verdict is a refusal, so it stands either way.
func (s *service) trip(ctx context.Context, switches []kill.Switch) {
	for _, want := range switches {
		request := api.NewSwitch{Scope: want.Scope, Target: want.Target, Reason: want.Reason}
		if !want.ExpiresAt.IsZero() {
			request.TTL = duration.Duration(want.ExpiresAt.Sub(want.CreatedAt))
		}
		if _, err := api.Trip.Request(ctx, s.Bus.Conn, api.Caller{Name: want.By, Tenant: want.Tenant}, request); err != nil {
			slog.Error("a rule refused a call, but could not flip its kill switch", "by", want.By, "scope", want.Scope, "error", err)
		}
	}
}
