package gateway

import (
	"cmp"
	"context"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/inventory"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/view"
)

// Offer implements [mcpguard.Gate].
func (g *mcpGate) Offer(ctx context.Context, offer mcpguard.Offer) (mcpguard.Shown, error) {
	shown := mcpguard.Shown{Effects: map[string]provenance.Effect{}, Withheld: map[string]string{}, Masked: map[string]string{}}
	control, p, err := g.policy(ctx)
	if err != nil {
		return shown, err
	}
	examined := map[string]bool{}
	for _, offered := range offer.Tools {
		name := g.nameIn(p, offered.Name)
		if examined[name] {
			continue // each could cost a record
		}
		examined[name] = true
		refusals, err := g.examine(ctx, control, p, name, offered, true)
		if err != nil {
			return shown, err
		}
		switch tool := p.Lookup(name, g.Tenant); {
		case tool != nil && (refusals == nil || p.Observes()):
			shown.Effects[offered.Name] = tool.Effect
			findMasks(p, offered, shown.Masked)
		case p.Observes():
			shown.Effects[offered.Name] = provenance.Irreversible
		case refusals != nil && refusals[0].Code == events.CodeUnpinnedTool:
			shown.Withheld[name] = refusals[0].Message
		}
	}
	return shown, nil
}

// findMasks redacts a definition, where a server may give its own key as a default.
// Numbers stay: they are a schema's bounds.
func findMasks(p *policy.Policy, offered mcpguard.Definition, masks map[string]string) {
	if p.Observes() {
		return
	}
	_ = normal.Strings([]byte(offered.JSON), func(s normal.String) { // what is not JSON is never shown
		if s.Number {
			return
		}
		if scrubbed := p.Scrubber.Text(s.Text, scrub.Scope{Direction: scrub.ToModel}); scrubbed.Blocked {
			masks[s.Text] = scrubbed.Stored
		} else if scrubbed.Text != s.Text {
			masks[s.Text] = scrubbed.Text
		}
	})
}

// nameIn gives the policy's name for a tool. SERVER.TOOL tells apart the tools of
// one name on two servers.
func (g *mcpGate) nameIn(p *policy.Policy, offered string) string {
	if full := g.origin.Server + "." + offered; g.origin.Server != "" && p.Tools[full] != nil {
		return full
	}
	return offered
}

// provides reports whether the policy's tool is this server's, and not just named
// like it. A relay never stands for a server of the gateway's: it could claim to
// have called a tool that a sequence asks for.
func (g *mcpGate) provides(p *policy.Policy, tool *policy.Tool) bool {
	if tool.Run != nil {
		return false // the tool gate runs it
	}
	if !g.relayed {
		return tool.Server == g.origin.Server
	}
	return !p.Servers[g.serverOf(tool)].AtGateway() && (tool.Server == "" || g.origin.Server == "" || tool.Server == g.origin.Server)
}

// serverOf is the name under which the inventory has the tool's server.
func (g *mcpGate) serverOf(tool *policy.Tool) string {
	// The sign keeps a program's name apart from those in the policy.
	return cmp.Or(tool.Server, g.origin.Server, "@"+g.origin.Executable.Name)
}

// examine says what stands against a tool as it is offered. With listing, it also
// notes for the inventory what is in order.
func (g *mcpGate) examine(ctx context.Context, control *view.State, p *policy.Policy, name string, offered mcpguard.Definition, listing bool) ([]events.Reason, error) {
	rights := policy.Rights{Tenant: g.Tenant, Roles: g.UserRoles, MaxRisk: policy.Risk(g.edge.Config.MaxRisk), Intents: []*events.Intent{nil}}
	tool := p.Lookup(name, g.Tenant)
	if tool != nil && (offered.JSON == "" || !g.provides(p, tool)) {
		return []events.Reason{*p.Barred("", rights)}, nil
	}
	if barred := p.Barred(name, rights); barred != nil {
		return []events.Reason{*barred}, nil
	}
	server := g.serverOf(tool)
	sightings := []inventory.Sighting{{
		Pinnable: view.Pinnable{Tenant: g.Tenant, Kind: api.AssetTool, Name: name}, Server: server, Digest: offered.Digest(), Detail: offered.JSON,
	}}
	if executable := g.executable(server); executable.Digest != "" || g.relayed && inventory.Pinned(control, p, executable.Pinnable) != "" {
		sightings = []inventory.Sighting{executable, sightings[0]}
	}
	for _, s := range sightings {
		// Each machine may have another build, so a relay's executable is pinned only on purpose.
		mustPin := s.Kind == api.AssetTool || !g.relayed
		if pin := inventory.Pinned(control, p, s.Pinnable); !listing && (pin == s.Digest || pin == "" && !mustPin) {
			continue
		}
		state, err := inventory.See(ctx, g.edge.Node, g.Caller, p, s, mustPin)
		if err != nil {
			return nil, err
		}
		if why := inventory.Withheld(s.Kind, state); why != "" {
			return []events.Reason{{Code: events.CodeUnpinnedTool, Rule: "pin", Message: name + " is withheld: " + why}}, nil
		}
	}
	return nil, nil
}

func (g *mcpGate) executable(server string) inventory.Sighting {
	return inventory.Sighting{
		Pinnable: view.Pinnable{Tenant: g.Tenant, Kind: api.AssetExecutable, Name: server},
		Server:   server, Digest: g.origin.Executable.Digest, Detail: g.origin.Executable.Path,
	}
}
