// Command lake measures the audit service on real NATS and ClickHouse: the sink,
// verification, the analysts' queries, the console's pages, and the bytes that a
// record takes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/verify"
	"github.com/interlock-guard/interlock/services/audit"
)

type options struct {
	records, backlog, rate int
	dir                    string
	parts                  []string
}

var parts = []string{"sink", "live", "verify", "questions", "pages"}

func main() {
	engine.RunChild()
	var o options
	flag.IntVar(&o.records, "records", 1_000_000, "records in the lake for verify, questions and pages; 10,000,000 need 12 GB of disk")
	flag.IntVar(&o.backlog, "backlog", 300_000, "records on LOG for sink")
	flag.IntVar(&o.rate, "rate", 2500, "records a second for live")
	flag.StringVar(&o.dir, "dir", "", "keep the large lake in this folder, and use it again; a fill that was interrupted goes on")
	chosen := flag.String("parts", strings.Join(parts, ","), "what to measure")
	flag.Parse()
	o.parts = strings.Split(*chosen, ",")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := o.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func show(name, format string, args ...any) {
	fmt.Printf("%-28s %s\n", name, fmt.Sprintf(format, args...))
}

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(o.parts, name) })
}

func (o options) run(ctx context.Context) error {
	if o.records < 10_000 || o.backlog < 1 || o.rate < 100 {
		return errors.New("-records is at least 10000, -backlog at least 1, and -rate at least 100")
	}
	if slices.ContainsFunc(o.parts, func(name string) bool { return !slices.Contains(parts, name) }) {
		return fmt.Errorf("-parts takes any of %v", parts)
	}
	var err error
	if o.has("sink") {
		err = withRig(ctx, "", func(r *rig) error { return r.timeBacklog(ctx, o.backlog) })
	}
	if err == nil && o.has("live") {
		err = withRig(ctx, "", func(r *rig) error { return r.timeLive(ctx, o.rate) })
	}
	if err == nil && o.has("verify", "questions", "pages") {
		err = withRig(ctx, o.dir, func(r *rig) error { return o.timeHistory(ctx, r) })
	}
	return err
}

func (o options) timeHistory(ctx context.Context, r *rig) error {
	// The service takes a lake for its own only if it wrote the first record.
	if err := audit.Start(ctx, r.Node); err != nil {
		return err
	}
	first := r.traffic("first", 1)
	last, err := fillLog(ctx, r.Bus, first, 0, 1)
	if err == nil {
		err = r.await(ctx, first, last)
	}
	if err != nil {
		return err
	}
	past := r.traffic("past", o.records)
	trusted, err := fillLake(ctx, r.lake, &past, filepath.Join(r.Config.Data, "history.json"))
	if err == nil {
		err = showSize(ctx, r.lake)
	}
	if err == nil && o.has("verify") {
		err = timeVerify(ctx, r.lake, trusted, o.records)
	}
	if err == nil && o.has("questions") {
		err = timeQuestions(ctx, r.Bus.Conn, r.lake, past)
	}
	if err == nil && o.has("pages") {
		err = timePages(ctx, r.Node, r.lake, past)
	}
	return err
}

// showSize waits for the merges that the fill has started, which would
// otherwise share the cores with what is timed next.
func showSize(ctx context.Context, l *lake.Lake) error {
	for merges := uint64(1); merges > 0; time.Sleep(500 * time.Millisecond) {
		if err := l.Each(ctx, "SELECT count() FROM system.merges", nil, []any{&merges}, nil); err != nil {
			return err
		}
	}
	var all, content float64
	err := l.Each(ctx, `SELECT
		(SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'interlock') / count() AS total, avg(length(content))
		FROM interlock.audit`, nil, []any{&all, &content}, nil)
	show("bytes a record", "%.0f on disk, of which %.0f are sealed content", all, content)
	return err
}

func timeVerify(ctx context.Context, l *lake.Lake, opts verify.Options, records int) error {
	debug.FreeOSMemory()
	var before, now runtime.MemStats
	runtime.ReadMemStats(&before)
	peak := before.HeapInuse
	opts.Progress = func(api.Verification) error {
		runtime.ReadMemStats(&now)
		peak = max(peak, now.HeapInuse)
		return nil
	}
	start := time.Now()
	report, err := verify.Run(ctx, l, opts)
	if err != nil {
		return err
	}
	if !report.Intact || report.Records != int64(records) {
		return fmt.Errorf("the lake does not verify: %+v", report)
	}
	show("verify", "%.0f records/s; the heap grew by at most %d MB", float64(records)/time.Since(start).Seconds(), (peak-before.HeapInuse)>>20)
	return nil
}
