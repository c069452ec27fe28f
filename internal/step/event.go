package step

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/execute"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/vault"
)

// Event is a step that the gateway has checked, as it travels on STEPS.
type Event struct {
	events.Envelope[jsontext.Value]
	// Tenant and KeyID are from the credential.
	Tenant string `json:"tenant"`
	KeyID  string `json:"keyid"`
	// Digest is a keyed digest of the data in canonical form, so that a retry
	// may spell it in another way.
	Digest   string    `json:"datadigest"`
	Received time.Time `json:"received"`
	Edge     Edge      `json:"edge,omitzero"`
	// Report is set on the result of a tool that the gate ran. It is never on the
	// bus, so no sender can claim it.
	Report *execute.Report `json:"-"`
}

// Service names the one that judges each type of event.
var Service = map[events.Type]string{
	events.TypeMessage:     "intent",
	events.TypeContext:     "intent",
	events.TypePlan:        "plan",
	events.TypeToolCall:    "toolgate",
	events.TypeToolResult:  "toolgate",
	events.TypeOutput:      "redact",
	events.TypeMemoryWrite: "history",
}

// SplitRoles reads the roles attribute, sorted.
func SplitRoles(list string) []string {
	var roles []string
	for role := range strings.SplitSeq(list, ",") {
		if role = strings.TrimSpace(role); role != "" {
			roles = append(roles, role)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// Identity tells a retry from a new event, and from another under the same id.
// It leaves out what a sender may renew on a retry: time and trace.
func (e *Event) Identity(key vault.Key) session.Event {
	id := key.Derive("event", e.Source, e.ID)
	content := key.Derive("event content", string(e.Type), e.Digest, e.AgentID, strings.Join(SplitRoles(e.Roles), ","), e.ParentSession)
	return session.Event{Key: binary.BigEndian.Uint64(id[:]), Content: binary.BigEndian.Uint64(content[:])}
}
