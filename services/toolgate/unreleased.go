package toolgate

import (
	"slices"

	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

// ofUnreleased takes a result that only a chat client's history vouches for. The
// tool counts as called where that forbids something, and not where that permits.
func (r *result) ofUnreleased(u *step.Unreleased) {
	r.Meta.Note = "not released here"
	if u.Counts {
		r.Turn().Calls++
	}
	if r.Policy.Lookup(u.Tool, r.Event.Tenant) == nil {
		r.describe(screen.Stored(r.Step, u.Tool), "")
		r.screen()
		return
	}
	r.describe(u.Tool, "")
	r.screen()
	if !slices.ContainsFunc(r.Policy.Sequences, func(s policy.Sequence) bool { return slices.Contains(s.Require, u.Tool) }) {
		r.Change.Called = append(r.Change.Called, u.Tool)
	}
}
