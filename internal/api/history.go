package api

import (
	"encoding/json"
	"time"

	"github.com/interlock-guard/interlock/events"
)

// HistoryQuery asks for a page of a session's history.
type HistoryQuery struct {
	Session string `json:"session"`
	// After is the Next of the page before.
	After string `json:"after"`
	// Limit defaults to 1,000 turns, which is also the most.
	Limit int `json:"limit"`
}

// Turn is a step that passed, redacted.
type Turn struct {
	Record    string          `json:"record"`
	Time      time.Time       `json:"time"`
	Type      events.Type     `json:"type"`
	TurnID    string          `json:"turn_id,omitempty"`
	Text      string          `json:"text,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	ActionID  string          `json:"action_id,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitzero"`
	Result    json.RawMessage `json:"result,omitzero"`
	// Stream names a streamed output. It is Incomplete if it broke off, is still
	// under way, or goes on in the next page.
	Stream     string `json:"stream,omitempty"`
	Incomplete bool   `json:"incomplete,omitzero"`
}

// History is a page of turns, in order.
type History struct {
	Turns []Turn `json:"turns"`
	// Next is set when more turns follow.
	Next string `json:"next,omitempty"`
	// Gone counts the turns of this stretch whose content has expired or was erased.
	Gone int `json:"gone,omitzero"`
}

// GetHistory is the route for a session's history.
var GetHistory = route[HistoryQuery, History](Spec{
	Pattern: "GET /v1/sessions/{session}/history", Summary: "Read the turns of a session that passed", Service: "history", Roles: []Role{Platform},
})
