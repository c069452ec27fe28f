package api

import (
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
)

// Memory is something that an agent remembers about a user.
type Memory struct {
	// ID is the record of the verdict that allowed it.
	ID     string            `json:"id"`
	Tenant string            `json:"tenant"`
	User   string            `json:"user"`
	Kind   events.MemoryKind `json:"kind"`
	Text   string            `json:"text"`
	// Trust is "untrusted" if its session had read untrusted text, and else "trusted".
	Trust string `json:"trust"`
	// SessionID is where it was written, and Sources are the context items read there before.
	SessionID string   `json:"session_id"`
	Sources   []string `json:"sources"`
	// Writer is the agent that wrote this version, or the name of the key that corrected it.
	Writer    string    `json:"writer"`
	Approver  string    `json:"approver,omitempty"`
	Version   int       `json:"version"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Quarantined is the id of the switch that keeps it from the platform.
	Quarantined string `json:"quarantined,omitempty"`
}

// Memories lists a user's, oldest first.
type Memories struct {
	Memories []Memory `json:"memories"`
}

// ByUser names a user as the platform does.
type ByUser struct {
	User string `json:"user"`
}

// ByMemory names a memory.
type ByMemory struct {
	User string `json:"user"`
	ID   string `json:"id"`
}

// Correction gives a memory another text.
type Correction struct {
	ByMemory
	Text string `json:"text"`
	// Version, if set, must be the one that is replaced.
	Version int `json:"version"`
	// TTL, if set, counts from now.
	TTL duration.Duration `json:"ttl"`
}

var memoryKeepers = []Role{Platform, Responder}

// The routes for memories.
var (
	ListMemories = route[ByUser, Memories](Spec{
		Pattern: "GET /v1/users/{user}/memories", Summary: "List a user's memories", Service: "history", Roles: memoryKeepers,
	})
	CorrectMemory = route[Correction, Memory](Spec{
		Pattern: "PUT /v1/users/{user}/memories/{id}", Summary: "Correct a memory", Service: "history", Roles: memoryKeepers,
	})
	DeleteMemory = route[ByMemory, ByID](Spec{
		Pattern: "DELETE /v1/users/{user}/memories/{id}", Summary: "Delete a memory", Service: "history", Roles: memoryKeepers,
	})
)
