package main

import (
	"context"
	"fmt"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

// top drives Interlock alone at its top rate, for profiling.
func (b *bench) top() error {
	in, err := b.up()
	if err != nil {
		return err
	}
	f, err := in.drive(load{connections: crowd, size: eventSize, duration: b.duration, rate: b.rate})
	fmt.Printf("%.0f events/s; p50 %.1f ms, p99 %.1f ms; at most %d MB.\n", f.rate, percentile(f.all, 50), percentile(f.all, 99), in.peakMB())
	return err
}

// longSession compares the first and the last tenth of sessions of 2,000 events.
func (b *bench) longSession() error {
	const length, sessions = 2000, 5
	in, err := b.up()
	if err != nil {
		return err
	}
	var early, late []time.Duration
	for n := range sessions + 1 {
		c, err := in.connect(texts(eventSize), n)
		if err != nil {
			return err
		}
		defer c.Close()
		c.turns, c.sent = length/turnEvents, 0
		for i := range length {
			begin := time.Now()
			if _, err := c.send(); err != nil {
				return err
			}
			switch took := time.Since(begin); {
			case n == 0: // warms up
			case i < length/10:
				early = append(early, took)
			case i >= length-length/10:
				late = append(late, took)
			}
		}
	}
	fmt.Printf("In a session of %d events, p50 is %.2f ms in the first tenth and %.2f ms in the last: %.2fx.\n",
		length, percentile(early, 50), percentile(late, 50), percentile(late, 50)/percentile(early, 50))
	return nil
}

// killUnderLoad times a kill, from the request to the answer with its confirmations.
func (b *bench) killUnderLoad() error {
	in, err := b.up()
	if err != nil {
		return err
	}
	top, err := in.drive(load{connections: crowd, size: eventSize, duration: b.duration / 3})
	if err != nil {
		return err
	}
	for _, rate := range []float64{top.rate / 4, top.rate / 2, 0} {
		var traffic figures
		driven := make(chan error, 1)
		go func() {
			var err error
			traffic, err = in.drive(load{connections: crowd, size: eventSize, duration: b.duration, rate: rate})
			driven <- err
		}()
		var times []time.Duration
		for len(driven) == 0 {
			time.Sleep(40 * time.Millisecond)
			begin := time.Now()
			admin := api.Client{URL: in.admin.URL, Key: in.admin.Key, Tenant: "tenant-0"}
			flipped, err := api.Kill.Call(context.Background(), admin, api.NewSwitch{Scope: kill.Agent, Target: fmt.Sprint("idle-", begin.UnixNano()), Reason: "benchmark"})
			if err != nil || len(flipped.Missing) > 0 {
				return fmt.Errorf("the kill was not confirmed by %v: %w", flipped.Missing, err)
			}
			times = append(times, time.Since(begin))
		}
		if err := <-driven; err != nil {
			return err
		}
		fmt.Printf("At %.0f events/s, a kill is confirmed in %.1f ms at p50 and %.1f ms at p99 (%d kills).\n", traffic.rate, percentile(times, 50), percentile(times, 99), len(times))
	}
	return nil
}

// shapes varies the size of events, and the number of tools and of tenants.
func (b *bench) shapes() error {
	in, err := b.up()
	if err != nil {
		return err
	}
	fmt.Println("   bytes  tools  tenants  connections  events/s    MB/s  p50 ms at 1")
	for _, s := range []struct{ size, tools, tenants, connections int }{
		{200, 5, 1, crowd}, {1000, 5, 1, crowd}, {16 << 10, 5, 1, crowd}, {256 << 10, 5, 1, 16}, {4 << 20, 5, 1, 4},
		{1000, 1000, 1, crowd}, {1000, 5, 1000, 1000},
	} {
		if err := in.setTools(s.tools); err != nil {
			return err
		}
		if err := in.setTenants(s.tenants); err != nil {
			return err
		}
		alone, top, err := b.aloneAndTop(in, s.size, s.connections)
		if err != nil {
			return err
		}
		fmt.Printf("%8d  %5d  %7d  %11d  %8.0f  %6.1f  %11.2f\n", s.size, s.tools, s.tenants, s.connections, top.rate, top.rate*float64(s.size)/1e6, percentile(alone.all, 50))
	}
	return nil
}

// aloneAndTop drives one connection and then many, and lets the lake catch up.
func (b *bench) aloneAndTop(in *instance, size, connections int) (alone, top figures, err error) {
	if alone, err = in.drive(load{connections: 1, size: size, duration: b.duration / 3}); err != nil {
		return alone, top, err
	}
	if top, err = in.drive(load{connections: connections, size: size, duration: b.duration / 2}); err != nil {
		return alone, top, err
	}
	_, err = in.settle()
	return alone, top, err
}

// restart times a start on a folder with a million records in LOG.
func (b *bench) restart() error {
	in, err := b.up()
	if err != nil {
		return err
	}
	for sent := 0; sent < 1e6; {
		f, err := in.drive(load{connections: crowd, size: eventSize, duration: b.duration})
		if err != nil {
			return err
		}
		sent += len(f.all) * 6 / 5 // with the warm-up
	}
	records, err := in.settle()
	if err != nil {
		return err
	}
	peak := in.peakMB()
	in.stop()
	if in, err = b.up(); err != nil {
		return err
	}
	fmt.Printf("With %d records in LOG, up is ready in %.2f s. Writing them took at most %d MB.\n", records, in.ready.Seconds(), peak)
	return nil
}
