package toolgate

import (
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

// ofUnreleased takes a result that only a chat client's history vouches for.
func (r *result) ofUnreleased(u *step.Unreleased) {
	r.Meta.Note = "not released here"
	if u.Counts {
		r.Turn().Calls++
	}
	if r.Policy.Lookup(u.Tool, r.Event.Tenant) == nil {
		r.describe(screen.Name(r.Step, u.Tool), "")
		r.screen()
		return
	}
	r.describe(u.Tool, "")
	r.screen()
	overheard(r.Step, r.tool)
}
