// Package events holds the types that a platform exchanges with Interlock: the
// steps of an agent's turn, and the verdict on each. It imports only the
// standard library.
package events

import (
	"encoding/json"
	"time"
)

// Type is a CloudEvents type.
type Type string

// The steps of a turn, and the answer to each.
const (
	TypeMessage     Type = "interlock.message.v1"
	TypeContext     Type = "interlock.context.v1"
	TypePlan        Type = "interlock.plan.v1"
	TypeToolCall    Type = "interlock.tool.call.v1"
	TypeToolResult  Type = "interlock.tool.result.v1"
	TypeOutput      Type = "interlock.output.v1"
	TypeMemoryWrite Type = "interlock.memory.write.v1"
	TypeVerdict     Type = "interlock.verdict.v1"
)

// ContentType marks a CloudEvent in structured mode.
const ContentType = "application/cloudevents+json"

// Data is the payload of one step.
type Data interface {
	EventType() Type
}

// Attributes are the extension attributes of a step. The platform vouches for
// them; the tenant is always that of the key.
type Attributes struct {
	SessionID     string `json:"sessionid"`
	UserID        string `json:"userid"`
	AgentID       string `json:"agentid,omitempty"`
	Roles         string `json:"roles,omitempty"` // comma-separated
	ParentSession string `json:"parentsession,omitempty"`
	TurnID        string `json:"turnid,omitempty"`
	Model         string `json:"model,omitempty"`
	PromptVersion string `json:"promptversion,omitempty"`
	TokensIn      int32  `json:"tokensin,omitzero"`
	TokensOut     int32  `json:"tokensout,omitzero"`
	Traceparent   string `json:"traceparent,omitempty"`
}

// Envelope is a CloudEvent in structured mode. Its source and id identify it.
type Envelope[D any] struct {
	SpecVersion string `json:"specversion"`
	ID          string `json:"id"`
	Source      string `json:"source"`
	Type        Type   `json:"type"`
	Attributes
	Data D `json:"data"`
}

// Message is what the user said.
type Message struct {
	Text string `json:"text"`
	// Intent names one of the policy's intents. It can only narrow.
	Intent string `json:"intent,omitempty"`
	// Facts count as the user's own words, such as their e-mail address.
	Facts []string `json:"facts,omitempty"`
}

// Context is what retrieval wants to show the model.
type Context struct {
	Items []Item `json:"items"`
}

// Item is one retrieved document, page, memory or message of another agent.
type Item struct {
	ID          string    `json:"id"`
	Kind        string    `json:"kind"`
	Text        string    `json:"text"`
	Tenant      string    `json:"tenant,omitempty"`
	Roles       []string  `json:"roles,omitempty"`
	Sensitivity string    `json:"sensitivity,omitempty"`
	Status      string    `json:"status,omitempty"`
	EffectiveAt time.Time `json:"effective_at,omitzero"`
	Version     Version   `json:"version,omitempty"`
	Use         string    `json:"use,omitempty"`

	// Source and Trust label an admitted item in a verdict. What a caller
	// sends in them is ignored.
	Source string `json:"source,omitempty"`
	Trust  string `json:"trust,omitempty"`
}

// Version is an item's. Stores often count them, so a number is read as its digits.
type Version string

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Version) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(v))
	}
	return json.Unmarshal(data, (*json.Number)(v))
}

// Plan is what the model means to do: structured steps, or ReAct text.
type Plan struct {
	Steps []PlanStep `json:"steps,omitempty"`
	Text  string     `json:"text,omitempty"`
}

// PlanStep is one intended call.
type PlanStep struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Thought   string          `json:"thought,omitempty"`
}

// ToolCall asks for leave to run a tool.
type ToolCall struct {
	ActionID  string          `json:"action_id"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// ToolResult reports how a released call ended.
type ToolResult struct {
	ActionID string          `json:"action_id"`
	Status   ActionState     `json:"status"`
	Result   json.RawMessage `json:"result,omitzero"`
	// Attempt is needed once the action was released a second time.
	Attempt int `json:"attempt,omitzero"`
}

// Output is what the model wants to tell the user, whole or as one piece of a
// stream.
type Output struct {
	Text    string `json:"text"`
	Partial bool   `json:"partial,omitzero"`
	Carry   string `json:"carry,omitempty"`
}

// MemoryWrite is what the agent wants to remember about its user.
type MemoryWrite struct {
	Kind MemoryKind `json:"kind"`
	Text string     `json:"text"`
	// TTL is a duration such as "720h" or "30d".
	TTL string `json:"ttl,omitempty"`
}

// MemoryKind says what a memory is for.
type MemoryKind string

// The kinds of memory. An instruction needs approval.
const (
	MemoryPreference  MemoryKind = "preference"
	MemoryFact        MemoryKind = "fact"
	MemoryInstruction MemoryKind = "instruction"
)

// EventType implements [Data].
func (Message) EventType() Type { return TypeMessage }

// EventType implements [Data].
func (Context) EventType() Type { return TypeContext }

// EventType implements [Data].
func (Plan) EventType() Type { return TypePlan }

// EventType implements [Data].
func (ToolCall) EventType() Type { return TypeToolCall }

// EventType implements [Data].
func (ToolResult) EventType() Type { return TypeToolResult }

// EventType implements [Data].
func (Output) EventType() Type { return TypeOutput }

// EventType implements [Data].
func (MemoryWrite) EventType() Type { return TypeMemoryWrite }
