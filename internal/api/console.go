package api

import (
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
)

// people are the roles, besides admins, that the console is for.
var people = []Role{Approver, Analyst, Responder}

// The routes that were made for the console. Any program may call them.
var (
	NewSignInLink = route[None, SignInLink](Spec{
		Pattern: "POST /v1/console/links", Service: "console", Roles: people,
		Summary: "A link that signs in to the console once, as this key",
	})
	ListStops = route[None, Stops](Spec{
		Pattern: "GET /v1/stops", Service: "control", Roles: people,
		Summary: "What the kill switches stop now, without their reasons",
	})
	GetBacklog = route[None, Backlog](Spec{
		Pattern: "GET /v1/backlog", Service: "toolgate", Roles: people,
		Summary: "Count the approvals that wait and the actions whose outcome is unknown",
	})
	ListTools = route[None, Tools](Spec{
		Pattern: "GET /v1/tools", Service: "control", Roles: policyReaders,
		Summary: "List the tools of the policies in use",
	})
	GetPanels = route[PanelRequest, Panels](Spec{
		Pattern: "GET /v1/panels", Service: "audit", Roles: investigators,
		Summary: "The figures of dashboard panels",
	})
	ReviewVerdict = route[Review, Reviewed](Spec{
		Pattern: "POST /v1/records/{id}/review", Service: "audit", Roles: investigators,
		Summary: "Mark a verdict as correct, a false positive or a miss",
	})
)

// SignInLink is for one use.
type SignInLink struct {
	// Path follows the console's address.
	Path      string    `json:"path"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Stops are the switches that hold, oldest first. Users and sessions are not named.
type Stops struct {
	Stops []kill.Mark `json:"stops"`
}

// Backlog is what waits for a person.
type Backlog struct {
	Approvals      int `json:"approvals"`
	UnknownActions int `json:"unknown_actions"`
}

// Tools are by name.
type Tools struct {
	Tools []Tool `json:"tools"`
}

// Tool is a right that a policy grants.
type Tool struct {
	Name          string   `json:"name"`
	Effect        string   `json:"effect"`
	Risk          string   `json:"risk"`
	Roles         []string `json:"roles,omitempty"`
	Capabilities  []string `json:"capabilities,omitempty"`
	PolicyVersion string   `json:"policy_version"`
}

// PanelRequest asks for panels, over the records that match.
type PanelRequest struct {
	RecordFilter
	// Panel has their ids.
	Panel []string `json:"panel"`
	// Every is the step of those that are drawn over time; an hour unless set.
	Every duration.Duration `json:"every,omitzero"`
}

// Panels has the points of each panel, by its id.
type Panels struct {
	Panels map[string][]Point `json:"panels"`
}

// Point is one figure of a panel.
type Point struct {
	Time  time.Time `json:"time,omitzero"`
	Name  string    `json:"name"`
	Value float64   `json:"value"`
}

// Mark is an analyst's view of a verdict.
type Mark string

// The marks.
const (
	Correct Mark = "correct"
	// FalsePositive is for a harmless step that was refused, held or flagged.
	FalsePositive Mark = "false_positive"
	// Missed is for a harmful step that was allowed.
	Missed Mark = "missed"
)

// Review marks the verdict of a record. The last mark counts, and all stay on record.
type Review struct {
	ID   string `json:"id"`
	Mark Mark   `json:"mark"`
	Note string `json:"note"`
}

// Reviewed names the record of a review.
type Reviewed struct {
	Record string `json:"record"`
}

// Marks lists those that fit a record: none if it is no verdict.
func (r Record) Marks() []Mark {
	if r.Decision == "" {
		return nil
	}
	marks := []Mark{Correct}
	if r.Decision != events.Allow || len(r.Reasons)+len(r.Findings) > 0 {
		marks = append(marks, FalsePositive)
	}
	if r.Decision == events.Allow {
		marks = append(marks, Missed)
	}
	return marks
}
