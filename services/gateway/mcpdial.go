package gateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/inventory"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/mcpdial"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/sandbox"
	"github.com/interlock-guard/interlock/internal/screen"
)

// dial starts or reaches a server that the policy names.
func (g *mcpGate) dial(life context.Context, server *policy.Server) (*mcpguard.Upstream, error) {
	control, p, err := g.policy(life)
	if err != nil {
		return nil, err
	}
	marks := []kill.Mark{{Scope: kill.Global}, {Scope: kill.Tenant}, {Scope: kill.Server, Target: g.origin.Server}}
	if _, stopped := control.Switches.Stopping(g.Tenant, marks, time.Now()); stopped {
		return nil, api.Errorf(http.StatusForbidden, "an operator has stopped this server")
	}
	if server.URL != "" {
		return mcpdial.Remote(life, egress.System, server, g.noteVisits)
	}
	local := mcpdial.Local{Command: server.Command, Read: server.Read, Write: server.Write, Network: server.Network, Data: g.edge.Config.Data}
	for name, value := range server.Env {
		local.Env = append(local.Env, name+"="+value)
	}
	for name, secret := range server.Secrets {
		value, err := outcall.Secret(secret)
		if err != nil {
			return nil, err
		}
		local.Env = append(local.Env, name+"="+value)
	}
	launch, err := local.Prepare(life)
	if errors.Is(err, sandbox.ErrUnavailable) {
		return nil, api.Errorf(http.StatusServiceUnavailable, "the server is not started: %v", err)
	} else if err != nil {
		return nil, err
	}
	g.origin.Executable = launch.Executable
	state, err := inventory.See(life, g.edge.Node, g.Caller, p, g.executable(g.origin.Server), true)
	if err != nil {
		return nil, err
	}
	if why := inventory.Withheld(api.AssetExecutable, state); why != "" {
		return nil, api.Errorf(http.StatusForbidden, "%s", why)
	}
	// What it prints may be content, which no log holds.
	return launch.Start(life, nil)
}

// noteVisits puts on record where a server's OAuth metadata sent the gateway.
func (g *mcpGate) noteVisits(ctx context.Context, visits []egress.Visit) error {
	meta := record.New(g.Tenant, record.TypeServerSignIn, time.Now())
	meta.Actor, meta.KeyID, meta.Target, meta.Egress = g.Name, g.KeyID, g.origin.Server, visits
	return g.edge.Journal.Note(ctx, &meta)
}

// scrubbed makes an error that may quote a server fit for the log.
func scrubbed(err error) string { return screen.Note(err.Error()) }
