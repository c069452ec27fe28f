package main

import (
	"fmt"
	"os"
	"text/tabwriter"
)

const (
	eventSize = 1000
	crowd     = 256
)

// profile is what one server did alone, in a crowd, and at half of its top rate.
type profile struct {
	name              string
	alone, top, paced figures
	peakMB            int
}

func (b *bench) measure(t *target, p *process) (pr profile, err error) {
	pr.name = t.name
	if pr.alone, err = t.drive(load{connections: 1, size: eventSize, duration: b.duration}); err != nil {
		return pr, err
	}
	if pr.top, err = t.drive(load{connections: crowd, size: eventSize, duration: b.duration}); err != nil {
		return pr, err
	}
	pr.paced, err = t.drive(load{connections: crowd, size: eventSize, duration: b.duration, rate: pr.top.rate / 2})
	pr.peakMB = p.peakMB()
	return pr, err
}

// compare runs one server at a time.
func (b *bench) compare() error {
	peers := []func() (*target, *process, error){b.startBaseline}
	if b.opa != "" {
		peers = append(peers, b.startOPA)
	}
	var profiles []profile
	for _, start := range peers {
		t, p, err := start()
		if err != nil {
			return err
		}
		pr, err := b.measure(t, p)
		if p.stop(); err != nil {
			return err
		}
		profiles = append(profiles, pr)
	}
	in, err := b.up()
	if err != nil {
		return err
	}
	ours, err := b.measure(in.target, in.process)
	if err != nil {
		return err
	}
	lag, err := in.lag()
	if err != nil {
		return err
	}
	records, err := in.settle()
	if err != nil {
		return err
	}
	printProfiles(append(profiles, ours))
	fmt.Printf("Interlock: a write's release takes %.2f ms at p50 on one connection; ready in %.2f s; the lake was %.1f s behind at the end, and its %d records verify.\n",
		percentile(ours.alone.writes, 50), in.ready.Seconds(), lag, records)
	return nil
}

func printProfiles(profiles []profile) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(w, "\tevents/s at %d\tof baseline\tp50 ms\tp99 ms\tp50 ms at 1\tof baseline\tp99 ms at 1\tp99 ms at half rate\tpeak MB\t\n", crowd)
	base := profiles[0]
	for _, p := range profiles {
		fmt.Fprintf(w, "%s\t%.0f\t%.2fx\t%.1f\t%.1f\t%.2f\t%.2fx\t%.2f\t%.1f\t%d\t\n", p.name, p.top.rate, p.top.rate/base.top.rate,
			percentile(p.top.all, 50), percentile(p.top.all, 99), percentile(p.alone.all, 50), percentile(p.alone.all, 50)/percentile(base.alone.all, 50),
			percentile(p.alone.all, 99), percentile(p.paced.all, 99), p.peakMB)
	}
	_ = w.Flush()
}
