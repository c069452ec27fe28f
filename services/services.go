// Package services starts them: one in a process of its own, or all together on
// embedded NATS and ClickHouse. Either way it is the same code on a real bus.
package services

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/services/audit"
	"github.com/interlock-guard/interlock/services/console"
	"github.com/interlock-guard/interlock/services/control"
	"github.com/interlock-guard/interlock/services/gateway"
	"github.com/interlock-guard/interlock/services/history"
	"github.com/interlock-guard/interlock/services/intent"
	"github.com/interlock-guard/interlock/services/plan"
	"github.com/interlock-guard/interlock/services/redact"
	"github.com/interlock-guard/interlock/services/toolgate"
)

type service struct {
	name   string
	start  func(context.Context, *node.Node) error
	judges step.Judges
}

// all start in this order, and stop in the reverse: the door closes first, and
// the sink last.
var all = []service{
	{"audit", audit.Start, nil},
	{"control", control.Start, nil},
	{"intent", intent.Start, intent.Judges},
	{"plan", plan.Start, plan.Judges},
	{"toolgate", toolgate.Start, toolgate.Judges},
	{"redact", redact.Start, redact.Judges},
	{"history", history.Start, history.Judges},
	{"console", console.Start, nil},
	{"gateway", gateway.Start, nil},
}

// Names lists the services.
func Names() []string {
	names := make([]string, len(all))
	for i, s := range all {
		names[i] = s.name
	}
	return names
}

// Judges are those of all the services, for deciding without a bus.
func Judges() step.Judges {
	judges := step.Judges{}
	for _, s := range all {
		maps.Copy(judges, s.judges)
	}
	return judges
}

// Process is some services, running.
type Process struct {
	// URL is its HTTP address, if it has one.
	URL string

	node  *node.Node
	stops []func()
}

// Close finishes the work under way, and stops.
func (p *Process) Close() {
	for _, stop := range slices.Backward(p.stops) {
		stop()
	}
	p.stops = nil
}

func (p *Process) onClose(stop func()) { p.stops = append(p.stops, stop) }

// Run starts services on the NATS and the ClickHouse that the settings name.
func Run(ctx context.Context, cfg config.Config, names ...string) (_ *Process, err error) {
	for _, name := range names {
		if !slices.Contains(Names(), name) {
			return nil, fmt.Errorf("there is no service %q; there are: %s", name, strings.Join(Names(), ", "))
		}
	}
	if cfg.NATSURL == "" {
		return nil, errors.New("INTERLOCK_NATS_URL is not set; `interlock up` runs everything without it")
	}
	if cfg.ClickHouseURL == "" && slices.Contains(names, "audit") {
		return nil, errors.New("INTERLOCK_CLICKHOUSE_URL is not set, and the audit service needs it")
	}
	p := &Process{}
	var listener net.Listener
	if cfg.Listen != "" || slices.Contains(names, "gateway") || slices.Contains(names, "console") {
		listener, err = p.listen(cfg)
	}
	if err == nil {
		err = p.start(ctx, cfg, names, (*bus.Bus).Join)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	if listener != nil {
		p.serve(listener)
	}
	return p, nil
}

// preparation sees to the streams: the owner of a bus makes them, others join.
type preparation func(*bus.Bus, context.Context, bus.Sizing) error

func sizing(cfg config.Config) bus.Sizing {
	return bus.Sizing{LogBytes: cfg.LogBytes, Replicas: cfg.Replicas}
}

func (p *Process) start(ctx context.Context, cfg config.Config, names []string, prepare preparation, options ...nats.Option) error {
	b, err := bus.Connect(cfg.NATSURL, options...)
	if err != nil {
		return err
	}
	p.onClose(b.Close)
	if err := prepare(b, ctx, sizing(cfg)); err != nil {
		return err
	}
	if p.node, err = node.Open(ctx, cfg, b, names...); err != nil {
		return err
	}
	p.onClose(p.node.Close)
	for _, s := range all {
		if !slices.Contains(names, s.name) {
			continue
		}
		if err := s.start(ctx, p.node); err != nil {
			return fmt.Errorf("start %s: %w", s.name, err)
		}
	}
	return errors.Join(b.Conn.Flush(), p.node.Steps.Conn.Flush())
}
