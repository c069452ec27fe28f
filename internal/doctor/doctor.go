// Package doctor checks what an instance depends on, and says how to mend it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

const (
	checkTimeout = 10 * time.Second
	// maxSkew is small beside the lifetime of an event, which clocks must agree on.
	maxSkew = time.Second
	maxLag  = 10.0 // seconds
	minFree = 1 << 30
	fullAt  = 0.8
)

// Subject is what is examined.
type Subject struct {
	// API has the key of the instance's admin; NoAPI says why there is none.
	API   api.Client
	NoAPI error
	// Connect opens the bus.
	Connect func() (*bus.Bus, error)
	Data    string
}

// Finding is the outcome of one check.
type Finding struct {
	Check string `json:"check"`
	// Status is "ok", "warn" for what only some set-ups need, or "fail".
	Status string `json:"status"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

func ok(format string, args ...any) Finding {
	return Finding{Status: "ok", Detail: fmt.Sprintf(format, args...)}
}

func fail(mend, format string, args ...any) Finding {
	return Finding{Status: "fail", Detail: fmt.Sprintf(format, args...), Mend: mend}
}

// Examine runs every check.
func Examine(ctx context.Context, s Subject) []Finding {
	b, err := s.Connect()
	if err == nil {
		defer b.Close()
	}
	onBus := func(check func(context.Context, *bus.Bus) Finding) func(context.Context) Finding {
		return func(ctx context.Context) Finding {
			if err != nil {
				return fail("Start `interlock up`, or set INTERLOCK_NATS_URL to the cluster with its admin's credentials.", "%v", err)
			}
			return check(ctx, b)
		}
	}
	var findings []Finding
	for _, c := range []struct {
		name string
		run  func(context.Context) Finding
	}{
		{"bus", onBus(checkStreams)}, {"lake", s.checkLake}, {"clock", onBus(checkClock)},
		{"disk", s.checkDisk}, {"keys", s.checkKeys}, {"sandbox", checkSandbox},
	} {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		finding := c.run(ctx)
		cancel()
		finding.Check = c.name
		findings = append(findings, finding)
	}
	return findings
}

func checkStreams(ctx context.Context, b *bus.Bus) Finding {
	names := []string{bus.Steps, bus.Control, bus.Vault}
	for shard := range bus.Shard(bus.Shards) {
		names = append(names, shard.Stream())
	}
	var stored uint64
	for _, name := range names {
		stream, err := b.JS.Stream(ctx, name)
		if err != nil {
			return fail("Check that most NATS servers run with JetStream, and that the streams were set up.", "stream %s: %v", name, err)
		}
		info := stream.CachedInfo()
		if limit := info.Config.MaxBytes; limit > 0 && float64(info.State.Bytes) > fullAt*float64(limit) {
			return fail("Raise INTERLOCK_LOG_BYTES, and see that the lake keeps up: LOG is trimmed only behind it.", "stream %s holds %d of %d bytes", name, info.State.Bytes, limit)
		}
		if info.Cluster != nil {
			for _, replica := range info.Cluster.Replicas {
				if replica.Offline {
					return fail("Bring that NATS server back before another is lost.", "the replica %s of stream %s is offline", replica.Name, name)
				}
			}
		}
		stored += info.State.Bytes
	}
	return ok("%d streams hold %d MiB", len(names), stored>>20)
}

func checkClock(ctx context.Context, b *bus.Bus) Finding {
	before := time.Now()
	stream, err := b.JS.Stream(ctx, bus.Control)
	if err != nil {
		return fail("Mend the bus first.", "%v", err)
	}
	theirs := stream.CachedInfo().TimeStamp
	// The server read its clock at some moment of the round trip.
	skew := max(before.Sub(theirs), time.Until(theirs), 0).Round(time.Millisecond)
	if skew > maxSkew {
		return fail("Run NTP on every machine: deadlines, approvals and budgets go by their clocks.", "this machine and the NATS server are %s apart", skew)
	}
	return ok("this machine and the NATS server are %s apart", skew)
}

func (s Subject) checkLake(ctx context.Context) Finding {
	if s.NoAPI != nil {
		return fail("Start `interlock up`, or set INTERLOCK_URL and INTERLOCK_KEY.", "%v", s.NoAPI)
	}
	const mend = "See the audit service's log, and that ClickHouse runs at INTERLOCK_CLICKHOUSE_URL. Records wait in LOG meanwhile."
	rows, err := api.Query.Open(ctx, s.API, api.QueryRequest{SQL: "SELECT count() FROM interlock.audit"})
	if err != nil {
		return fail(mend, "%v", err)
	}
	_ = rows.Close()
	status, err := api.GetAuditStatus.Call(ctx, s.API, api.None{})
	switch {
	case err != nil:
		return fail(mend, "%v", err)
	case status.LagSeconds > maxLag:
		return fail(mend, "it is %.0f s behind", status.LagSeconds)
	case status.Verified != nil && !status.Verified.Intact:
		return fail("Run `interlock verify`, and follow docs/incidents.md.", "its last verification found tampering")
	}
	return ok("it answers, and is %.1f s behind", status.LagSeconds)
}

func (s Subject) checkDisk(context.Context) Finding {
	var disk unix.Statfs_t
	if err := unix.Statfs(s.Data, &disk); errors.Is(err, fs.ErrNotExist) {
		return Finding{Status: "warn", Detail: "there is no data folder at " + s.Data, Mend: "Pass --data. In a cluster, watch the disks of NATS and ClickHouse."}
	} else if err != nil {
		return fail("Check the folder and its mount.", "%s: %v", s.Data, err)
	}
	free := disk.Bavail * uint64(disk.Bsize)
	if free < minFree {
		return fail("Make room: on a full disk every event is refused.", "%d MiB are free at %s", free>>20, s.Data)
	}
	return ok("%d GiB are free at %s", free>>30, s.Data)
}

func (s Subject) checkKeys(ctx context.Context) Finding {
	var exposed []string
	for _, pattern := range []string{"*.key", "*.password", "local.json"} {
		paths, _ := filepath.Glob(filepath.Join(s.Data, pattern))
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
				exposed = append(exposed, path)
			}
		}
	}
	if list := strings.Join(exposed, " "); list != "" {
		return fail("chmod 600 "+list, "other users can read secrets")
	}
	if s.NoAPI != nil {
		return fail("Start `interlock up`, or set INTERLOCK_URL and INTERLOCK_KEY.", "%v", s.NoAPI)
	}
	keys, err := api.ListKeys.Call(ctx, s.API, api.None{})
	if err != nil {
		return fail("Use the instance's admin key, and see that the gateway and the control service run.", "%v", err)
	}
	if _, err := api.SignCheckpoints.Call(ctx, s.API, api.None{}); err != nil {
		return fail("Mend the lake first. The audit service needs signing.key in its data folder, or INTERLOCK_SIGNING_KEY.", "no checkpoint can be signed: %v", err)
	}
	return ok("the admin key works, %d API key(s) were made, and checkpoints are signed", len(keys.Keys))
}

func checkSandbox(context.Context) Finding {
	if err := sandbox.Probe(); err != nil {
		return Finding{Status: "warn", Detail: err.Error(), Mend: "Install bubblewrap and allow user namespaces, if the policy runs code or local MCP servers."}
	}
	return ok("bubblewrap runs")
}
