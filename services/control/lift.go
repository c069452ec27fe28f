package control

import (
	"cmp"
	"context"

	"github.com/interlock-guard/interlock/internal/api"
)

// lift undoes the kills that were asked for in the same words, for a responder
// who has no id at hand. It answers for the last.
func (c control) lift(ctx context.Context, caller api.Caller, want api.NewSwitch) (lifted api.Flipped, err error) {
	want.Reason = cmp.Or(want.Reason, "none is needed")
	like, err := switchFor(caller, want)
	if err != nil {
		return lifted, err
	}
	active, err := c.listSwitches(ctx, caller, api.None{})
	if err != nil {
		return lifted, err
	}
	for _, s := range active.Switches {
		if s.Mark != like.Mark || s.Tenant != like.Tenant {
			continue
		}
		if lifted, err = c.resume(ctx, caller, api.ByID{ID: s.ID}); err != nil {
			return lifted, err
		}
	}
	if lifted.ID == "" {
		return lifted, errNoSwitch
	}
	return lifted, nil
}
