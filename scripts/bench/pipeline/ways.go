package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/view"
	"github.com/interlock-guard/interlock/services"
)

// ways compares HTTP with NATS, and `up` with a process for each service.
func (b *bench) ways() error {
	in, err := b.up()
	if err != nil {
		return err
	}
	fmt.Println("            way     bytes  connections  events/s  p50 ms at 1")
	if err := b.timeWay("up, over HTTP", in); err != nil {
		return err
	}
	server, err := url.Parse(in.local.NATSURL)
	if err != nil {
		return err
	}
	if in.nats, err = nats.Connect(server.Host, nats.Token(in.keys[0])); err != nil {
		return err
	}
	err = b.timeWay("up, over NATS", in)
	in.nats.Close()
	if in.stop(); err != nil {
		return err
	}
	return b.split(func(in *instance) error { return b.timeWay("split, over HTTP", in) })
}

func (b *bench) timeWay(name string, in *instance) error {
	for _, l := range []load{{size: 200, connections: crowd}, {size: eventSize, connections: crowd}, {size: 256 << 10, connections: 16}} {
		alone, top, err := b.aloneAndTop(in, l.size, l.connections)
		if err != nil {
			return err
		}
		fmt.Printf("%16s %8d  %11d  %8.0f  %11.2f\n", name, l.size, l.connections, top.rate, percentile(alone.all, 50))
	}
	return nil
}

// split runs each service as a process of its own. NATS shares this one with the load.
func (b *bench) split(use func(*instance) error) error {
	server, err := bus.StartServer(bus.ServerOptions{Dir: filepath.Join(b.dir, "nats"), Password: rand.Text()})
	if err != nil {
		return err
	}
	defer server.Close()
	lake, err := engine.Start(context.Background(), engine.Options{Dir: filepath.Join(b.dir, "lake"), Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer lake.Close()
	defer b.stopAll()
	adminKey := view.NewSecret()
	env := []string{
		"INTERLOCK_NATS_URL=" + server.URL(), "INTERLOCK_CLICKHOUSE_URL=" + lake.URL(),
		"INTERLOCK_ADMIN_KEY=" + adminKey, "INTERLOCK_DATA=" + filepath.Join(b.dir, "split"),
	}
	in := &instance{}
	for _, service := range services.Names() { // the gateway is the last
		in.target = interlockAt(freeAddress())
		if in.process, err = b.start("http://"+in.address+"/readyz", env, b.binary, "run", service, "--listen", in.address); err != nil {
			return err
		}
	}
	if err := in.prepare(adminKey); err != nil {
		return err
	}
	return use(in)
}
