package mcpguard

import (
	"context"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

// Origin is the server that a relay says it guards.
type Origin struct {
	// Server is its name in the policy, if the user gave one.
	Server     string     `json:"server,omitempty"`
	Executable Executable `json:"executable,omitzero"`
}

// Executable is the program of a local server.
type Executable struct {
	// Name is a short one, for a server that has none in the policy.
	Name string `json:"name"`
	// Path is that of its script or, with none, its binary.
	Path   string `json:"path"`
	Digest string `json:"digest"`
}

// Relayed is a question to the gate from a guard outside the gateway.
type Relayed[T any] struct {
	Origin Origin `json:"origin"`
	Body   T      `json:"body"`
}

func relayRoute[Req, Resp any](name string) api.Route[Relayed[Req], Resp] {
	return api.Route[Relayed[Req], Resp]{Spec: api.Spec{Pattern: "POST /v1/mcp/" + name}}
}

// The routes of a relay, which the gateway answers itself. They are between two
// parts of one binary, and may change with it.
var (
	OfferRoute  = relayRoute[Offer, Shown]("offers")
	CallRoute   = relayRoute[Call, Ruling]("calls")
	ReportRoute = relayRoute[Report, events.Verdict]("reports")
	ReadRoute   = relayRoute[Reading, events.Verdict]("readings")
)

// Relay is the [Gate] of a gateway, reached with an agent key.
type Relay struct {
	Client api.Client
	Origin Origin
}

// Offer implements [Gate].
func (r Relay) Offer(ctx context.Context, offer Offer) (Shown, error) {
	return ask(ctx, OfferRoute, r.Client, r.Origin, offer)
}

// Call implements [Gate].
func (r Relay) Call(ctx context.Context, call Call) (Ruling, error) {
	return ask(ctx, CallRoute, r.Client, r.Origin, call)
}

// Report implements [Gate].
func (r Relay) Report(ctx context.Context, report Report) (events.Verdict, error) {
	return ask(ctx, ReportRoute, r.Client, Origin{Server: r.Origin.Server}, report)
}

// Read implements [Gate].
func (r Relay) Read(ctx context.Context, reading Reading) (events.Verdict, error) {
	return ask(ctx, ReadRoute, r.Client, Origin{Server: r.Origin.Server}, reading)
}

// patience is well past the gateway's own limit for a verdict.
const patience = time.Minute

func ask[Req, Resp any](ctx context.Context, route api.Route[Relayed[Req], Resp], c api.Client, origin Origin, body Req) (Resp, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return route.Call(ctx, c, Relayed[Req]{origin, body})
}
