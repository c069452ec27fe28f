package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/watermark"
	"github.com/interlock-guard/interlock/services/audit"
)

// timeBacklog starts the service on a backlog, and waits until the lake holds it.
func (r *rig) timeBacklog(ctx context.Context, records int) error {
	t := r.traffic("backlog", records)
	last, err := fillLog(ctx, r.Bus, t, 0, records)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := audit.Start(ctx, r.Node); err != nil {
		return err
	}
	show("start of the service", "%d ms with %d records on LOG", time.Since(start).Milliseconds(), records)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	own, engine, start := cpuOf(os.Getpid()), cpuOf(r.engine.PID()), time.Now()
	if err := r.await(ctx, t, last); err != nil {
		return err
	}
	took, n := time.Since(start), float64(records)
	runtime.ReadMemStats(&after)
	show("sink", "%.0f records/s; a record takes %.1f µs of CPU in the sink and the bus, which allocate %d bytes, and %.1f µs in ClickHouse",
		n/took.Seconds(), (cpuOf(os.Getpid())-own)/n, (after.TotalAlloc-before.TotalAlloc)/uint64(records), (cpuOf(r.engine.PID())-engine)/n)
	return r.holds(ctx, records)
}

// timeLive appends records at a steady rate, for long enough that parts merge.
func (r *rig) timeLive(ctx context.Context, rate int) error {
	const seconds, ticks = 30, 50 // a second
	if err := audit.Start(ctx, r.Node); err != nil {
		return err
	}
	t := r.traffic("live", rate*seconds)
	engine, start := cpuOf(r.engine.PID()), time.Now()
	var last uint64
	var lag time.Duration
	for tick := range seconds * ticks {
		time.Sleep(time.Until(start.Add(time.Duration(tick) * time.Second / ticks)))
		mark, err := watermark.Read(ctx, r.Bus)
		if err != nil {
			return err
		}
		stream := bus.HomeOf(t.tenant).Stream()
		waiting, err := r.Bus.Next(ctx, stream, ">", mark.Held[stream])
		if err != nil {
			return err
		}
		if waiting.Seq > 0 {
			lag = max(lag, time.Since(waiting.Time))
		}
		if last, err = fillLog(ctx, r.Bus, t, tick*rate/ticks, (tick+1)*rate/ticks); err != nil {
			return err
		}
	}
	if err := r.await(ctx, t, last); err != nil {
		return err
	}
	show("live", "at %d records/s, a record takes %.1f µs of CPU in ClickHouse, and is there after at most %.2f s",
		rate, (cpuOf(r.engine.PID())-engine)/float64(t.total), lag.Seconds())
	return r.holds(ctx, t.total)
}

// await returns once the lake holds the traffic's stream up to a sequence.
func (r *rig) await(ctx context.Context, t traffic, last uint64) error {
	for ; ; time.Sleep(20 * time.Millisecond) {
		mark, err := watermark.Read(ctx, r.Bus)
		if err != nil || mark.Held[bus.HomeOf(t.tenant).Stream()] >= last {
			return err
		}
	}
}

func (r *rig) holds(ctx context.Context, records int) error {
	var rows uint64
	if err := r.lake.Each(ctx, "SELECT count() FROM interlock.audit", nil, []any{&rows}, nil); err != nil || int(rows) == records {
		return err
	}
	return fmt.Errorf("the lake holds %d of %d records", rows, records)
}

// cpuOf gives the microseconds that a process has run, on Linux; elsewhere 0.
func cpuOf(pid int) (micros float64) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')'):]))
	for _, field := range afterName[12:14] { // user and system time, in hundredths of a second
		ticks, _ := strconv.ParseFloat(field, 64)
		micros += ticks * 10_000
	}
	return micros
}
