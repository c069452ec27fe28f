// Package control changes what every service obeys: keys, policies and kill
// switches. Each change is an act on CONTROL, with a record of who made it, and
// is answered only once no replica can still act without it.
package control

import (
	"context"
	"errors"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/view"
)

type control struct{ *node.Node }

// Start runs the service on a node.
func Start(ctx context.Context, n *node.Node) error {
	c := control{n}
	if err := errors.Join(c.registerAdmin(ctx), c.applyStartPolicy(ctx), c.finishErasures(ctx)); err != nil {
		return err
	}
	return errors.Join(
		api.CreateKey.Serve(n.Routes, c.createKey),
		api.ListKeys.Serve(n.Routes, c.listKeys),
		api.RevokeKey.Serve(n.Routes, c.revokeKey),
		api.ApplyPolicy.Serve(n.Routes, c.applyPolicy),
		api.RollBackPolicy.Serve(n.Routes, c.rollBack),
		api.ListPolicies.Serve(n.Routes, c.listPolicies),
		api.ListTools.Serve(n.Routes, c.listTools),
		api.ListStops.Serve(n.Routes, c.listStops),
		api.GetPolicy.Serve(n.Routes, c.getPolicy),
		api.PinAssets.Serve(n.Routes, c.pin),
		api.Kill.Serve(n.Routes, c.kill),
		api.Trip.Serve(n.Routes, c.trip),
		api.Erase.Serve(n.Routes, c.erase),
		api.Resume.Serve(n.Routes, c.resume),
		api.Lift.Serve(n.Routes, c.lift),
		api.ListSwitches.Serve(n.Routes, c.listSwitches),
	)
}

// decision makes an act of the latest state, or none.
type decision func(*view.State) (*view.Act, record.Meta, error)

// enact writes an act and waits until it holds everywhere.
func (c control) enact(ctx context.Context, decide decision) error {
	seq, err := c.View.Write(ctx, decide)
	if err == nil {
		_, _, err = c.View.Confirm(ctx, seq, "", kill.Mark{})
	}
	return err
}

// recordOf starts the record of what a caller does in a tenant, or with none, in all.
func recordOf(caller api.Caller, tenant string, kind events.Type, target string) record.Meta {
	if tenant == "" {
		tenant = record.Instance
	}
	meta := record.New(tenant, kind, time.Now())
	meta.Actor, meta.KeyID, meta.Target = caller.Name, caller.KeyID, target
	return meta
}

// startUp is the actor of what the service does with its settings.
var startUp = api.Caller{Name: "start-up", Instance: true}
