package api

import (
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
)

// NewSwitch flips a kill switch.
type NewSwitch struct {
	Scope  kill.Scope        `json:"scope"`
	Target string            `json:"target"`
	Reason string            `json:"reason"`
	TTL    duration.Duration `json:"ttl"`
}

// Confirmation says who has seen an act. A replica that is missing has lost its
// lease by the time of the answer, and refuses everything until it has caught up.
type Confirmation struct {
	Confirmed []string `json:"confirmed"`
	Missing   []string `json:"missing"`
}

// Flipped is the answer to a kill or a resume.
type Flipped struct {
	kill.Switch
	Confirmation
	// MatchedLastHour counts the recent steps that the switch would have
	// stopped, so that a typo shows.
	MatchedLastHour int `json:"matched_last_hour"`
}

// Switches lists the switches that hold and the breakers that are tripped.
type Switches struct {
	Switches []kill.Switch `json:"switches"`
}

var responders = []Role{Responder}

// The routes for kill switches.
var (
	Kill         = route[NewSwitch, Flipped](Spec{Pattern: "POST /v1/kill-switches", Summary: "Flip a kill switch", Service: "control", Roles: responders})
	Resume       = route[ByID, Flipped](Spec{Pattern: "DELETE /v1/kill-switches/{id}", Summary: "Lift a kill switch or a breaker", Service: "control", Roles: responders})
	Lift         = route[NewSwitch, Flipped](Spec{Pattern: "POST /v1/kill-switches/lift", Summary: "Lift the kill switches that have a scope and target", Service: "control", Roles: responders})
	ListSwitches = route[None, Switches](Spec{Pattern: "GET /v1/kill-switches", Summary: "List kill switches and tripped breakers", Service: "control", Roles: responders})
	// Trip is for the rules of a policy.
	Trip = between[NewSwitch, Flipped]("control", "trip")
)
