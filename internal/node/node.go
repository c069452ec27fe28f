// Package node is what the services of one process share. A service is a
// function that starts its work on a node:
//
//	func Start(ctx context.Context, n *node.Node) error
//
// It returns once it is ready; ctx bounds only the start.
package node

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/journal"
	"github.com/interlock-guard/interlock/internal/telemetry"
	"github.com/interlock-guard/interlock/internal/vault"
	"github.com/interlock-guard/interlock/internal/view"
)

// Node is one process's hold on the bus.
type Node struct {
	Config config.Config
	// Steps carries events, their records and verdicts, and Bus all else. So of a
	// kill, only the fence queues behind the traffic that it is to stop.
	Bus, Steps *bus.Bus
	Vault      *vault.Vault
	// Routes answers on the bus, and HTTP on the process's own address.
	Routes    *api.Server
	HTTP      *http.ServeMux
	View      *view.View
	Journal   *journal.Journal
	Telemetry *telemetry.Telemetry

	mu    sync.Mutex
	stops []func()
}

// Open joins the bus, whose streams must exist. The services are those that
// the node will run.
func Open(ctx context.Context, cfg config.Config, b *bus.Bus, services ...string) (_ *Node, err error) {
	n := &Node{Config: cfg, Bus: b, Routes: api.NewServer(b.Conn), HTTP: http.NewServeMux()}
	if n.Steps, err = b.Another(); err != nil {
		return nil, err
	}
	n.Journal = journal.New(n.Steps)
	if n.Vault, err = vault.Open(ctx, b); err != nil {
		return nil, err
	}
	if n.Telemetry, err = telemetry.Start(ctx); err != nil {
		return nil, err
	}
	n.OnClose(n.Telemetry.Close)
	if n.View, err = view.Open(ctx, b, n.Vault.Root, services); err != nil {
		n.Close()
		return nil, err
	}
	n.View.Guard(n.Vault)
	n.Go(n.View.Run)
	n.OnClose(n.Routes.Close)
	return n, nil
}

// Go runs work in the background. Its context ends when the node closes, and
// the node waits for it.
func (n *Node) Go(work func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	n.OnClose(func() {
		cancel()
		<-done
	})
}

// OnClose has stop called when the node closes.
func (n *Node) OnClose(stop func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.stops = append(n.stops, stop)
}

// Close stops what was started, last first, so that nothing loses what it
// depends on while it drains.
func (n *Node) Close() {
	n.mu.Lock()
	stops := n.stops
	n.stops = nil
	n.mu.Unlock()
	for _, stop := range slices.Backward(stops) {
		stop()
	}
}
