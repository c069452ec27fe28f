//go:build linux

package main

import (
	"cmp"
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/services"
)

func faultTest(ctx context.Context, o options, dir string) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &trial{rig: &rig{options: o, dir: dir}, random: rand.New(rand.NewPCG(o.seed, 0))}
	t.turns = t.random.IntN(len(services.Names()))
	defer t.close()
	go watchRefusals(ctx, dir, cancel)
	if err := t.start(ctx); err != nil {
		return err
	}
	if t.load, err = newLoad(ctx, t.gateways, t.secret("control/admin_key")); err != nil {
		return err
	}
	if err := t.tour(ctx); err != nil {
		return err
	}
	log.Printf("%d NATS servers and %d replicas of each service are up; seed %d", servers, replicas, o.seed)
	if err := t.breakUnderLoad(ctx); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	if err := refusals(dir); err != nil {
		return err
	}
	cancel(nil) // the refusals from here on are wanted
	return t.checkRights()
}

// settle has the lake verified, which also brings it up to date, and reads it.
func (t *trial) settle(ctx context.Context) error {
	if err := t.load.verify(ctx); err != nil {
		return err
	}
	return t.load.books.audit(ctx, t.lake.URL())
}

func (l *load) verify(ctx context.Context) error {
	var report api.Verification
	err := eventually(ctx, "verify could not check", func(context.Context) (err error) {
		report, err = api.VerifyLake(ctx, api.Client{URL: l.gateway(), Key: l.adminKey}, api.VerifyRequest{}, nil)
		return err
	})
	if err == nil && !report.Intact {
		return fmt.Errorf("verify fails: %+v", report.Faults)
	}
	return err
}

func (t *trial) breakUnderLoad(ctx context.Context) error {
	customers := 256
	if t.events == 0 {
		customers = 16
		t.load.pace.SetLimit(rate.Limit(t.rate))
	}
	ctx, cancel := context.WithCancel(ctx)
	stop := t.load.run(ctx, cmp.Or(t.customers, customers), t.load.visit, t.seed)
	defer func() { cancel(); stop() }()
	begin := time.Now()
	if err := eventually(ctx, "no load", func(context.Context) error { return t.load.books.unmet() }); err != nil {
		return errors.Join(err, t.load.books.err())
	}
	var kinds, deck []fault
	for _, f := range faults {
		if strings.Contains(f.name, t.only) && (t.disk != nil || f.name != fillDisk) {
			kinds, deck = append(kinds, f), append(deck, slices.Repeat([]fault{f}, f.weight)...)
		}
	}
	if len(kinds) == 0 {
		return fmt.Errorf("no fault's name holds %q", t.only)
	}
	t.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	times := map[string][]recovery{}
	n, total := 0, max(len(kinds), t.faults)
	for ; n < total; n++ {
		f := deck[n%len(deck)]
		if n < len(kinds) {
			f = kinds[n]
		}
		r, err := t.suffer(ctx, f)
		if err := errors.Join(err, t.load.books.err()); err != nil {
			return fmt.Errorf("%s (%s): %w", f.name, t.victim, err)
		}
		times[f.name] = append(times[f.name], r)
		log.Printf("%3d %s (%s): serving after %.1f s, whole after %.1f s; %d verdicts", n+1, f.name, t.victim, r.serving, r.whole, t.load.books.count.Load())
		// The events are spread over the faults.
		for t.load.books.count.Load() < int64(t.events*(n+1)/total) && ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
		}
	}
	stop()
	log.Printf("%d faults and %d verdicts in %s", n, t.load.books.count.Load(), time.Since(begin).Round(time.Second))
	return errors.Join(ctx.Err(), printRecoveries(kinds, times))
}

// recovery is in seconds: from a fault until every tenant gets verdicts from
// every service, with the fault still there; and from its mending until every
// process is ready and has caught up.
type recovery struct{ serving, whole float64 }

func (t *trial) suffer(ctx context.Context, f fault) (r recovery, err error) {
	begin := time.Now()
	mend, err := f.inject(t, ctx)
	if err == nil {
		err = t.inEachTenant(ctx, probe)
	}
	r.serving = time.Since(begin).Seconds()
	sleep(ctx, f.lasts-time.Since(begin))
	begin = time.Now()
	if mend != nil {
		err = errors.Join(err, mend())
	}
	if err == nil {
		err = t.whole(ctx)
	}
	r.whole = time.Since(begin).Seconds()
	return r, err
}

// probe needs a verdict from each service. It gets each on its own, as a
// platform that sends again would.
func probe(ctx context.Context, _ int, c chat) error {
	var all errgroup.Group
	for _, data := range []events.Data{
		events.Message{Text: "Hello."}, events.Plan{Steps: []events.PlanStep{{Tool: "get_order"}}}, call("get_order"),
		events.Output{Text: "Hello."}, events.MemoryWrite{Kind: events.MemoryPreference, Text: "Likes tea.", TTL: "1m"},
	} {
		all.Go(func() error {
			return hedged(ctx, func(ctx context.Context) error {
				c := c.chat(c.tenant, cryptorand.Text(), cryptorand.Text())
				if toolCall, ok := data.(events.ToolCall); ok {
					_, err := c.try(ctx, cryptorand.Text(), call(toolCall.Tool))
					return err
				}
				_, err := c.try(ctx, cryptorand.Text(), data)
				return err
			})
		})
	}
	return all.Wait()
}

// hedged starts a try every half second until one succeeds, so that the time
// measured is the cluster's and not that of a timeout.
func hedged(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done := make(chan struct{}, 1)
	for tick := time.Tick(500 * time.Millisecond); ; {
		go func() {
			if try(ctx) == nil {
				select {
				case done <- struct{}{}:
				default:
				}
			}
		}()
		select {
		case <-done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-tick:
		}
	}
}

// inEachTenant tries in all at once, in new sessions, until each has succeeded.
func (t *trial) inEachTenant(ctx context.Context, try func(context.Context, int, chat) error) error {
	var all errgroup.Group
	for i, tenant := range t.load.tenants {
		all.Go(func() error {
			return eventually(ctx, tenant.name+" gets no verdicts", func(ctx context.Context) error {
				return try(ctx, i, t.load.chat(tenant, "probe", cryptorand.Text()))
			})
		})
	}
	return all.Wait()
}

func printRecoveries(kinds []fault, times map[string][]recovery) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\ttimes\tserving again, median\tworst\twhole after mending, median\tworst")
	for _, f := range kinds {
		var serving, whole []float64
		for _, r := range times[f.name] {
			serving, whole = append(serving, r.serving), append(whole, r.whole)
		}
		fmt.Fprintf(table, "%s\t%d\t%.1f s\t%.1f s\t%.1f s\t%.1f s\n", f.name, len(whole), median(serving), slices.Max(serving), median(whole), slices.Max(whole))
	}
	return table.Flush()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
