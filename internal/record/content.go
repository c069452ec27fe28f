package record

import (
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"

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

	// These are for a replay: a message's facts and the intent that the platform
	// named, a memory's kind, and what a look-up answered, with the user's pseudonym for their id.
	Facts    []string          `json:"facts,omitempty"`
	Named    string            `json:"named,omitempty"`
	Kind     events.MemoryKind `json:"kind,omitempty"`
	Resource json.RawMessage   `json:"resource,omitzero"`

	Reasons  []events.Reason  `json:"reasons,omitempty"`
	Intent   *events.Intent   `json:"intent,omitzero"`
	Approval *events.Approval `json:"approval,omitzero"`
	Action   *events.Action   `json:"action,omitzero"`
}

// Kept is all that is sealed. Whoever opens it as a [Content] never holds the original.
type Kept struct {
	Content
	// Original is the event's data as it was sent, where the policy asks for that.
	Original jsontext.Value `json:"original,omitzero"`
}
