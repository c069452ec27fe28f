// Command lake measures the audit service on real NATS and ClickHouse: the sink,
// verification, the analysts' queries, the console's pages, and the bytes that a
// record takes.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/verify"
	"github.com/interlock-guard/interlock/internal/watermark"
	"github.com/interlock-guard/interlock/services/audit"
)

func main() {
	engine.RunChild()
	records := flag.Int("records", 1_000_000, "records in the lake for verification and queries; 10,000,000 need 12 GB of disk")
	backlog := flag.Int("backlog", 300_000, "records on LOG for the sink")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *records, *backlog)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func show(name, format string, args ...any) {
	fmt.Printf("%-28s %s\n", name, fmt.Sprintf(format, args...))
}

func run(ctx context.Context, records, backlog int) error {
	if records < 10_000 || backlog < 1 {
		return errors.New("-records is at least 10000, and -backlog at least 1")
	}
	dir, err := os.MkdirTemp("", "interlock-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	e, err := engine.Start(ctx, engine.Options{Dir: filepath.Join(dir, "lake"), Progress: os.Stderr})
	if err != nil {
		return err
	}
	defer e.Close()
	l, err := lake.Open(e.URL())
	if err != nil {
		return err
	}
	defer l.Close()
	server, err := bus.StartServer(bus.ServerOptions{Dir: filepath.Join(dir, "bus"), Password: rand.Text()})
	if err != nil {
		return err
	}
	defer server.Close()
	b, err := bus.Connect(server.URL(), server.InProcess())
	if err != nil {
		return err
	}
	defer b.Close()
	if err := b.CreateStreams(ctx, bus.Sizing{}); err != nil {
		return err
	}
	cfg := config.Defaults()
	cfg.Data, cfg.ClickHouseURL, cfg.AdminKey = dir, e.URL(), rand.Text()
	cfg.KeepLow, cfg.KeepMedium, cfg.KeepHigh = 0, 0, 0 // the traffic is backdated, and would expire mid-run
	n, err := node.Open(ctx, cfg, b, "audit")
	if err != nil {
		return err
	}
	defer n.Close()

	of := func(tenant string, total int) traffic {
		return traffic{tenant: tenant, key: n.Vault.Root.Tenant(tenant), total: total, end: time.Now()}
	}
	if err := timeSink(ctx, n, l, of("live", backlog)); err != nil {
		return err
	}
	past, start := of("past", records), time.Now()
	trusted, err := fillLake(ctx, l, past)
	if err != nil {
		return err
	}
	show("filling the lake", "%d records in %.0f s", records, time.Since(start).Seconds())
	if err := showSize(ctx, l); err != nil {
		return err
	}
	if err := timeVerify(ctx, l, trusted, records); err != nil {
		return err
	}
	if err := timeQuestions(ctx, b.Conn, l, past); err != nil {
		return err
	}
	return timePages(ctx, n, l, past)
}

// timeSink starts the service on a backlog, and waits until the lake holds it.
func timeSink(ctx context.Context, n *node.Node, l *lake.Lake, t traffic) error {
	last, err := fillLog(ctx, n.Bus, t)
	if err != nil {
		return err
	}
	start := time.Now()
	if err := audit.Start(ctx, n); err != nil {
		return err
	}
	show("start of the service", "%d ms with %d records on LOG", time.Since(start).Milliseconds(), t.total)
	for start = time.Now(); ; time.Sleep(20 * time.Millisecond) {
		mark, err := watermark.Read(ctx, n.Bus)
		if err != nil {
			return err
		}
		if mark.Held[bus.HomeOf(t.tenant).Stream()] >= last {
			break
		}
	}
	show("sink", "%.0f records/s", float64(t.total)/time.Since(start).Seconds())
	var rows uint64
	if err := l.Each(ctx, "SELECT count() FROM interlock.audit", nil, []any{&rows}, nil); err != nil || int(rows) == t.total {
		return err
	}
	return fmt.Errorf("the lake holds %d of %d records", rows, t.total)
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
