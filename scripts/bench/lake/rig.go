package main

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/node"
)

// rig is a bus and a lake, with no service on them yet.
type rig struct {
	*node.Node
	engine *engine.Engine
	lake   *lake.Lake
}

// withRig runs one in a folder, or for "" in one that it removes afterwards.
func withRig(ctx context.Context, dir string, use func(*rig) error) (err error) {
	if dir == "" {
		if dir, err = os.MkdirTemp("", "interlock-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	e, err := engine.Start(ctx, engine.Options{Dir: filepath.Join(dir, "lake"), Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer e.Close()
	l, err := lake.Open(e.URL())
	if err != nil {
		return err
	}
	defer l.Close()
	server, err := bus.StartServer(bus.ServerOptions{Dir: filepath.Join(dir, "bus"), Password: rand.Text()})
	if err != nil {
		return err
	}
	defer server.Close()
	b, err := bus.Connect(server.URL(), server.InProcess())
	if err != nil {
		return err
	}
	defer b.Close()
	if err := b.CreateStreams(ctx, bus.Sizing{}); err != nil {
		return err
	}
	cfg := config.Defaults()
	cfg.Data, cfg.ClickHouseURL, cfg.AdminKey = dir, e.URL(), rand.Text()
	cfg.KeepLow, cfg.KeepMedium, cfg.KeepHigh = 0, 0, 0 // the traffic is backdated, and would expire mid-run
	n, err := node.Open(ctx, cfg, b, "audit")
	if err != nil {
		return err
	}
	defer n.Close()
	return use(&rig{Node: n, engine: e, lake: l})
}

func (r *rig) traffic(tenant string, total int) traffic {
	return traffic{tenant: tenant, key: r.Vault.Root.Tenant(tenant), total: total, end: time.Now()}
}
