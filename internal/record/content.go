package record

import (
	"encoding/json"

	"github.com/interlock-guard/interlock/events"
)

// Content is the part of a record that is sealed under its user's key: what
// was said, redacted, and the words of the verdict.
type Content struct {
	Text      string            `json:"text,omitempty"`
	Items     []events.Item     `json:"items,omitempty"`
	Steps     []events.PlanStep `json:"steps,omitempty"`
	Arguments json.RawMessage   `json:"arguments,omitzero"`
	Result    json.RawMessage   `json:"result,omitzero"`

	Reasons  []events.Reason  `json:"reasons,omitempty"`
	Intent   *events.Intent   `json:"intent,omitzero"`
	Approval *events.Approval `json:"approval,omitzero"`
	Action   *events.Action   `json:"action,omitzero"`
}
