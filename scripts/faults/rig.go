//go:build linux

package main

import (
	"context"
	"crypto/tls"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/cluster"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/services"
)

//go:embed policy.yaml
var policy []byte

const servers, replicas = 3, 2

// rig is the cluster: NATS from the files in deploy/, ClickHouse, and two
// replicas of each service, each with its own user and all over TLS.
type rig struct {
	options
	dir   string
	ports ports
	stops []func()

	nats      [servers]*process
	addresses []string
	// routes are the links between a server and the other two.
	routes [servers][]*link
	// disk is the last server's; nil if this user cannot mount one.
	disk *disk

	lake     *engine.Engine
	lakeLink *link

	services map[string][replicas]*process
	// uplinks are those from the first, or the second, replicas to the servers.
	uplinks  [replicas][]*link
	gateways []string
	// owner is the user that made the streams.
	owner *bus.Bus
}

func (r *rig) start(ctx context.Context) error {
	for range servers {
		r.addresses = append(r.addresses, r.ports.free())
	}
	err := errors.Join(
		r.command(ctx, nil, "cluster", "secrets", "secrets", "--nats", strings.Join(r.addresses, ","), "--keys", "4"),
		os.CopyFS(filepath.Join(r.dir, "nats"), os.DirFS(filepath.Join(r.deploy, "nats"))),
		os.WriteFile(filepath.Join(r.dir, "policy.yaml"), policy, 0o600),
		os.Setenv("SSL_CERT_FILE", r.path("setup/ca.crt")),
	)
	for _, next := range []func(context.Context) error{r.startLake, r.startNATS, r.setUp, r.startServices} {
		if err == nil {
			err = next(ctx)
		}
	}
	return err
}

func (r *rig) close() {
	for _, stop := range slices.Backward(r.stops) {
		stop()
	}
}

func (r *rig) path(secret string) string { return filepath.Join(r.dir, "secrets", secret) }

func (r *rig) secret(name string) string {
	text, _ := os.ReadFile(r.path(name)) // a missing one fails where it is used
	return string(text)
}

func (r *rig) command(ctx context.Context, env []string, args ...string) error {
	cmd := exec.CommandContext(ctx, r.interlock, args...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("interlock %s: %w: %s", args[0], err, output)
	}
	return nil
}

func (r *rig) add(p *process) *process {
	p.dir = r.dir
	r.stops = append(r.stops, func() { p.end(syscall.SIGKILL) })
	return p
}

func (r *rig) link(listener net.Listener, to string) *link {
	l := newLink(listener, to)
	r.stops = append(r.stops, func() { _ = l.Close() })
	return l
}

func (r *rig) startLake(ctx context.Context) (err error) {
	if r.lake, err = engine.Start(ctx, engine.Options{Dir: filepath.Join(r.dir, "lake"), Progress: os.Stderr}); err != nil {
		return err
	}
	r.stops = append(r.stops, func() { _ = r.lake.Close(); _ = os.RemoveAll(filepath.Join(r.dir, "lake")) })
	address, err := url.Parse(r.lake.URL())
	if err != nil {
		return err
	}
	certificate, err := tls.LoadX509KeyPair(r.path("clickhouse/tls.crt"), r.path("clickhouse/tls.key"))
	if err != nil {
		return err
	}
	r.lakeLink = r.link(tls.NewListener(r.ports.listen(), &tls.Config{Certificates: []tls.Certificate{certificate}}), address.Host)
	address.Scheme, address.Host = "https", r.lakeLink.Addr().String()
	return os.WriteFile(r.path("audit/clickhouse_url"), []byte(address.String()), 0o600)
}

func (r *rig) startNATS(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	store := func(i int) string { return filepath.Join(r.dir, "stores", fmt.Sprint(i)) }
	r.stops = append(r.stops, func() { _ = os.RemoveAll(filepath.Join(r.dir, "stores")) })
	if r.disk, err = mountDisk(store(servers-1), 256<<20+r.events*3<<10+r.faults<<20); err != nil {
		log.Printf("NOT TESTED: a full disk, because no tmpfs could be mounted: %v", err)
	} else {
		r.stops = append(r.stops, r.disk.unmount)
	}
	// Servers tell each other this address, so that no route goes round its link.
	nowhere, err := closedPort()
	if err != nil {
		return err
	}
	routePorts := [servers]string{r.ports.free(), r.ports.free(), r.ports.free()}
	for i := range servers {
		var routes []string
		for j := range servers {
			if j != i {
				l := r.link(r.ports.listen(), routePorts[j])
				r.routes[i], r.routes[j] = append(r.routes[i], l), append(r.routes[j], l)
				routes = append(routes, "nats://"+l.Addr().String())
			}
		}
		name, monitor := fmt.Sprint("nats-", i), r.ports.free()
		port := func(address string) string { return strings.TrimPrefix(address, "127.0.0.1:") }
		r.nats[i] = r.add(&process{name: name, ready: "http://" + monitor + "/healthz", command: []string{
			self, natsCommand, "-c", "nats/server.conf", "--name", name, "--store_dir", store(i), "--routes", strings.Join(routes, ","),
			"--addr", "127.0.0.1", "--port", port(r.addresses[i]), "--http_port", port(monitor),
			"--cluster", "nats://" + routePorts[i], "--cluster_advertise", nowhere,
		}})
	}
	return awaitAll(ctx, r.nats[:])
}

func (r *rig) setUp(ctx context.Context) error {
	err := eventually(ctx, "the streams were not made", func(ctx context.Context) error {
		return r.command(ctx, []string{"INTERLOCK_NATS_URL_FILE=" + r.path(cluster.Setup+"/nats_url")}, "cluster", "setup")
	})
	if err != nil {
		return err
	}
	if r.owner, err = bus.Connect(r.secret(cluster.Setup + "/nats_url")); err == nil {
		r.stops = append(r.stops, r.owner.Close)
	}
	return err
}

// own are the settings of a service beyond those that all have.
var own = map[string][]string{
	"gateway": {"INTERLOCK_TLS_CERT_FILE=secrets/gateway/tls.crt", "INTERLOCK_TLS_KEY_FILE=secrets/gateway/tls.key"},
	"control": {"INTERLOCK_ADMIN_KEY_FILE=secrets/control/admin_key", "INTERLOCK_POLICY=policy.yaml"},
	"audit": {
		"INTERLOCK_SIGNING_KEY_FILE=secrets/audit/signing_key", "INTERLOCK_CLICKHOUSE_URL_FILE=secrets/audit/clickhouse_url",
		"INTERLOCK_CHECKPOINT_EVERY=1s",
	},
}

func (r *rig) startServices(ctx context.Context) error {
	r.services = map[string][replicas]*process{}
	for i := range replicas {
		var detour []string
		for _, address := range r.addresses {
			l := r.link(r.ports.listen(), address)
			r.uplinks[i], detour = append(r.uplinks[i], l), append(detour, address, l.Addr().String())
		}
		for _, service := range services.Names() {
			base := "http://" + r.ports.free()
			_, listen, _ := strings.Cut(base, "//")
			if service == "gateway" {
				base = "https://" + listen
				r.gateways = append(r.gateways, base)
			}
			pair := r.services[service]
			pair[i] = r.add(&process{
				name: fmt.Sprint(service, "-", i), ready: base + "/readyz", command: []string{r.interlock, "run", service, "--listen", listen},
				env: append([]string{
					"INTERLOCK_NATS_URL=" + strings.NewReplacer(detour...).Replace(r.secret(service+"/nats_url")),
					"INTERLOCK_DATA=" + filepath.Join(r.dir, "unused"),
				}, own[service]...),
			})
			r.services[service] = pair
		}
	}
	return r.whole(ctx)
}

// whole returns once every process is ready, and every stream has all its copies.
func (r *rig) whole(ctx context.Context) error {
	all := slices.Clone(r.nats[:])
	for _, pair := range r.services {
		all = append(all, pair[:]...)
	}
	return awaitAll(ctx, all)
}

func awaitAll(ctx context.Context, all []*process) error {
	var group errgroup.Group
	for _, p := range all {
		group.Go(func() error { return p.await(ctx) })
	}
	return group.Wait()
}

// leader finds the server that leads a stream.
func (r *rig) leader(ctx context.Context, name string) (index int, err error) {
	err = eventually(ctx, name+" has no leader", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		stream, err := r.owner.JS.Stream(ctx, name)
		if err == nil {
			_, err = fmt.Sscanf(stream.CachedInfo().Cluster.Leader, "nats-%d", &index)
		}
		return err
	})
	return index, err
}
