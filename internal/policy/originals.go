package policy

import (
	"slices"

	"github.com/interlock-guard/interlock/events"
)

// Originals says which events are kept as they were sent. The zero value keeps none.
type Originals struct {
	// When has "refused", "held", "flagged" or "always".
	When  Names `json:"when"`
	Tools Names `json:"tools"`
}

// Keeps reports whether to keep the event of a tool, or of none, that got this decision.
func (o Originals) Keeps(decision events.Decision, flagged bool, tool string) bool {
	return o.Tools.Cover(tool) && slices.ContainsFunc(o.When, func(when string) bool {
		return when == "always" || when == "flagged" && flagged ||
			when == "refused" && decision == events.Deny || when == "held" && decision == events.RequireApproval
	})
}
