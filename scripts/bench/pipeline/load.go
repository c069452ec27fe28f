package main

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// load says how a target is driven.
type load struct {
	connections int
	size        int
	// rate, if set, sends on a schedule whatever the answers do, and counts each
	// latency from when its request was due.
	rate     float64
	duration time.Duration
}

type figures struct {
	rate        float64
	all, writes []time.Duration
}

func (t *target) drive(l load) (figures, error) {
	var f figures
	var mu sync.Mutex
	var clients errgroup.Group
	pool := texts(l.size)
	begin := time.Now()
	// The first fifth warms up, and is not counted.
	from := begin.Add(l.duration / 5)
	end := from.Add(l.duration)
	for n := range l.connections {
		clients.Go(func() error {
			c, err := t.connect(pool, n)
			if err != nil {
				return err
			}
			defer c.Close()
			// Each starts at another step, or all would send the same type at once.
			for range n % turnEvents {
				if _, err := c.send(); err != nil {
					return err
				}
			}
			for i := n; ; i += l.connections {
				due := time.Now()
				if l.rate > 0 {
					due = begin.Add(time.Duration(float64(i) / l.rate * float64(time.Second)))
					time.Sleep(time.Until(due))
				}
				if due.After(end) {
					return nil
				}
				write, err := c.send()
				if err != nil {
					return err
				}
				if took := time.Since(due); due.After(from) {
					mu.Lock()
					if f.all = append(f.all, took); write {
						f.writes = append(f.writes, took)
					}
					mu.Unlock()
				}
			}
		})
	}
	err := clients.Wait()
	f.rate = float64(len(f.all)) / l.duration.Seconds()
	return f, err
}

// percentile is in milliseconds.
func percentile(times []time.Duration, p float64) float64 {
	if len(times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(times))[int(float64(len(times)-1)*p/100)].Seconds() * 1000
}
