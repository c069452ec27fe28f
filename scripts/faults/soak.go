//go:build linux

package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/view"
	"github.com/interlock-guard/interlock/services"
)

// gauges are read from /metrics. Each may grow by a share of itself, and a little more.
var gauges = []struct {
	name, metric       string
	unit, share, slack float64
}{
	// The collector's goal follows the live heap, and has no saw teeth.
	{"heap goal MB", "go_memstats_next_gc_bytes", 1 << 20, 0.05, 0},
	{"resident MB", "process_resident_memory_bytes", 1 << 20, 0.15, 0},
	{"goroutines", "go_goroutines", 1, 0, 25},
	{"open files", "process_open_fds", 1, 0, 25},
}

const soakSamples = 120

// soakTest opens more sessions than the cache holds, and keeps them all in use.
// One process has every service. NATS is apart, since its index and caches grow
// with LOG until that is trimmed.
func soakTest(ctx context.Context, o options, dir string) error {
	r := &rig{options: o, dir: dir}
	defer r.close()
	r.stops = append(r.stops, func() { _ = os.RemoveAll(filepath.Join(dir, "data")) })
	nats, err := bus.StartServer(bus.ServerOptions{Dir: filepath.Join(dir, "data", "nats"), Password: view.NewSecret()})
	if err != nil {
		return err
	}
	r.stops = append(r.stops, nats.Close)
	lake, err := engine.Start(ctx, engine.Options{Dir: filepath.Join(dir, "data", "lake"), Progress: os.Stderr})
	if err != nil {
		return err
	}
	r.stops = append(r.stops, func() { _ = lake.Close() })
	address, adminKey := r.ports.free(), view.NewSecret()
	all := r.add(&process{
		name: "services", ready: "http://" + address + "/readyz",
		command: append([]string{o.interlock, "run", "--listen", address}, services.Names()...),
		env: []string{
			"INTERLOCK_NATS_URL=" + nats.URL(), "INTERLOCK_CLICKHOUSE_URL=" + lake.URL(), "INTERLOCK_ADMIN_KEY=" + adminKey,
			"INTERLOCK_POLICY=policy.yaml", "INTERLOCK_DATA=data",
		},
	})
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "policy.yaml"), policy, 0o600), all.await(ctx)); err != nil {
		return err
	}
	l, err := newLoad(ctx, []string{"http://" + address}, adminKey)
	if err != nil {
		return err
	}
	session := func(n int) chat {
		return l.chat(l.tenants[n%len(l.tenants)], fmt.Sprint("user-", n%1000), fmt.Sprint("session-", n))
	}
	var opening errgroup.Group
	opening.SetLimit(256)
	for n := range o.sessions {
		opening.Go(func() error { session(n).send(ctx, events.Message{Text: "Hello."}); return nil })
	}
	_ = opening.Wait() // the books have the errors
	log.Printf("%d sessions are open", o.sessions)

	l.pace.SetLimit(rate.Limit(o.rate))
	l.pace.SetBurst(o.rate)
	var visits atomic.Int64
	stop := l.run(ctx, cmp.Or(o.customers, 32), func(ctx context.Context, random *rand.Rand) {
		c := session(random.IntN(o.sessions))
		if visits.Add(1)%5 == 0 {
			c.race(ctx, c, call("ship"), events.Succeeded)
		}
		c.turn(ctx, random)
	}, o.seed)
	series, err := watch(ctx, l, o.soak)
	if stop(); err != nil {
		return err
	}
	return errors.Join(judge(series), l.verify(ctx), l.books.audit(ctx, lake.URL()))
}

// watch returns each gauge's samples.
func watch(ctx context.Context, l *load, length time.Duration) ([][]float64, error) {
	series := make([][]float64, len(gauges))
	for n, tick := 1, time.Tick(length/soakSamples); n <= soakSamples; n++ {
		<-tick
		var values map[string]float64
		err := eventually(ctx, "no metrics", func(ctx context.Context) (err error) {
			values, err = metrics(ctx, l.gateway())
			return err
		})
		if err != nil {
			return nil, err
		}
		line := fmt.Sprintf("%d verdicts", l.books.count.Load())
		for i, g := range gauges {
			if values[g.metric] == 0 {
				return nil, fmt.Errorf("/metrics has no %s", g.metric)
			}
			series[i] = append(series[i], values[g.metric]/g.unit)
			line += fmt.Sprintf(", %s %.0f", g.name, values[g.metric]/g.unit)
		}
		if n%6 == 0 {
			log.Print(line)
		}
	}
	return series, nil
}

func metrics(ctx context.Context, base string) (map[string]float64, error) {
	response, err := get(ctx, base+"/metrics")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	values, lines := map[string]float64{}, bufio.NewScanner(response.Body)
	for lines.Scan() {
		name, value, _ := strings.Cut(lines.Text(), " ")
		values[name], _ = strconv.ParseFloat(value, 64) // comments count as 0
	}
	return values, lines.Err()
}

// judge compares the last quarter with the second; the first is for warming up.
func judge(series [][]float64) error {
	const quarter = soakSamples / 4
	var errs []error
	for i, g := range gauges {
		early, late := median(series[i][quarter:2*quarter]), median(series[i][3*quarter:])
		log.Printf("%s: median %.0f in the second quarter, %.0f in the last", g.name, early, late)
		if late > early*(1+g.share)+g.slack {
			errs = append(errs, fmt.Errorf("%s grew from %.0f to %.0f", g.name, early, late))
		}
	}
	return errors.Join(errs...)
}
