package services

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/datadir"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/view"
)

// Instance is all of Interlock in one process.
type Instance struct {
	Process
	Local datadir.Local
	// Engine is nil when the lake is a server of its own.
	Engine *engine.Engine
}

// Up starts every service on embedded NATS and, unless the settings name a
// server, embedded ClickHouse. progress shows the engine's download. A program
// that calls Up must call [engine.RunChild] first.
func Up(ctx context.Context, cfg config.Config, progress io.Writer) (*Instance, error) {
	in := &Instance{}
	if err := in.up(ctx, cfg, progress); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (in *Instance) up(ctx context.Context, cfg config.Config, progress io.Writer) error {
	dir, err := datadir.Open(cfg.Data)
	if err != nil {
		return err
	}
	in.onClose(func() { _ = dir.Close() }) // the lock ends with the process anyway
	listener, err := in.listen(cfg)
	if err != nil {
		return err
	}
	cfg.Data, cfg.Policy = dir.Path, cmp.Or(cfg.Policy, config.BuiltInPolicy)
	if cfg.AdminKey == "" {
		if cfg.AdminKey, err = dir.Keep("admin.key", view.NewSecret); err != nil {
			return err
		}
	}
	password, err := dir.Keep("nats.password", rand.Text)
	if err != nil {
		return err
	}
	server, err := bus.StartServer(bus.ServerOptions{Dir: filepath.Join(dir.Path, "nats"), Port: portAfter(cfg.Listen, listener, 1), Password: password})
	if err != nil {
		return err
	}
	in.onClose(server.Close)
	cfg.NATSURL = server.URL()
	if cfg.ClickHouseURL == "" {
		options := engine.Options{Dir: filepath.Join(dir.Path, "lake"), Listen: portAfter(cfg.Listen, listener, 2), Progress: progress}
		if in.Engine, err = engine.Start(ctx, options); err != nil {
			return err
		}
		in.onClose(func() { _ = in.Engine.Close() }) // it also ends with this process
		cfg.ClickHouseURL = in.Engine.URL()
	}
	if err := in.start(ctx, cfg, Names(), (*bus.Bus).CreateStreams, server.InProcess()); err != nil {
		return err
	}
	in.Local = datadir.Local{URL: in.URL, AdminKey: cfg.AdminKey, NATSURL: cfg.NATSURL, ClickHouseURL: cfg.ClickHouseURL}
	// Whoever sees either sign of readiness finds the other: the port has been
	// taking connections since it was opened.
	if err := dir.Announce(in.Local); err != nil {
		return err
	}
	in.serve(listener)
	return nil
}

// portAfter gives NATS and ClickHouse the ports after the API's, so that they
// stay the same from run to run. It gives 0, for a free one, if the API has a
// free one too or the port is taken; local.json always has the truth.
func portAfter(asked string, api net.Listener, offset int) int {
	if strings.HasSuffix(asked, ":0") {
		return 0
	}
	port := api.Addr().(*net.TCPAddr).Port + offset
	probe, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil || probe.Close() != nil {
		return 0
	}
	return port
}
