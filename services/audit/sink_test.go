package audit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/watermark"
)

func TestRecordsAndActsReachTheLakeByThemselves(t *testing.T) {
	r := newRig(t)
	r.config.CheckpointEvery = duration.Duration(50 * time.Millisecond)
	r.start()
	const odd = "客户 a/b+c'\\\t"
	metas := r.traffic(odd, 3)
	kill := record.New(odd, record.TypeKill, time.Now())
	home := bus.HomeOf(odd)
	for subject, data := range map[string][]byte{
		bus.Acts:               must(record.Encode[struct{}](&kill, nil, nil)),
		home.Entry("action.a"): []byte(`{}`),
		home.Acts():            []byte("not a record"),
	} {
		must(r.bus.Append(t.Context(), &nats.Msg{Subject: subject, Data: data}))
	}
	r.eventually("a checkpoint over all rows", func() bool {
		return r.query("SELECT sum(size) FROM (SELECT max(toUInt64(splitByChar('\n', note)[2])) AS size FROM interlock.checkpoints GROUP BY tenant)") == "5"
	})
	got := r.query("SELECT session_id, decision, reasons, findings, sources, audit['amount'], toUnixTimestamp64Micro(time) FROM interlock.audit WHERE id = '" + metas[2].ID + "'")
	if want := "s2\tdeny\t['rule']\t['INJECTION','SECRET']\t['shown']\t1200\t" + fmt.Sprint(metas[2].Time.UnixMicro()); got != want {
		t.Errorf("row = %q, want %q", got, want)
	}
	if got := r.query("SELECT type FROM interlock.audit WHERE tool = '' ORDER BY type"); got != "interlock.kill.v1\ninterlock.unreadable.v1" {
		t.Errorf("other records = %q", got)
	}
	r.holdsOnce(5)
	if held := must(watermark.Read(t.Context(), r.bus)).Held[home.Stream()]; held != 5 {
		t.Errorf("the watermark of %s is %d", home.Stream(), held)
	}
}

func TestABacklogKeepsItsOrderAcrossBatches(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	r.traffic("acme", 2)
	kill := record.New("acme", record.TypeKill, time.Now())
	must(r.bus.Append(t.Context(), &nats.Msg{Subject: bus.Acts, Data: must(record.Encode[struct{}](&kill, nil, nil))}))
	// Large records fill a batch with few messages.
	for range 3 {
		large := record.New("acme", record.TypeContentRead, time.Now())
		must(r.bus.Append(t.Context(), &nats.Msg{Subject: bus.HomeOf("acme").Acts(), Data: must(record.Encode[struct{}](&large, nil, make([]byte, maxStreamBytes/2)))}))
		r.traffic("acme", 2)
	}
	r.ok(s.sink.flush(t.Context()))
	r.holdsOnce(12)
	if got := r.query("SELECT max(batch), groupArray(time) = arraySort(groupArray(time)) FROM (SELECT * FROM interlock.audit ORDER BY seq)"); got != "2\t1" {
		t.Errorf("batches, and whether the rows are in order of time: %q", got)
	}
}

// faultyLake puts a proxy before the lake. Of the requests that fail says so,
// it loses either the request or only the answer.
func (r *rig) faultyLake(fail func() (lose, stored bool)) {
	address := must(url.Parse(r.config.ClickHouseURL))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.Host})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		lose, stored := fail()
		answer := httptest.NewRecorder()
		if !lose || stored {
			proxy.ServeHTTP(answer, req)
		}
		if lose {
			http.Error(w, "lost", http.StatusBadGateway)
			return
		}
		for name, values := range answer.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	}))
	r.Cleanup(server.Close)
	address.Host = server.Listener.Addr().String()
	r.config.ClickHouseURL = address.String()
}

func TestEachRequestOfABatchMayFailBeforeOrAfterItsEffect(t *testing.T) {
	r := newRig(t)
	var countdown atomic.Int32
	var stored atomic.Bool
	r.faultyLake(func() (bool, bool) { return countdown.Add(-1) == 0, stored.Load() })
	s := r.manual()
	total, failures := 0, 0
	for _, after := range []bool{false, true} {
		for nth := range int32(6) {
			r.traffic("acme", 3)
			_, _, err := s.notary.signAll(t.Context(), "") // gives the batch a checkpoint to copy
			r.ok(err)
			stored.Store(after)
			countdown.Store(nth + 1)
			if s.sink.flush(t.Context()) != nil {
				failures++
			}
			countdown.Store(0)
			r.traffic("acme", 2) // the retry must not take these into its batch
			r.ok(s.sink.flush(t.Context()))
			total += 5
		}
	}
	if failures < 10 {
		t.Errorf("only %d writes failed", failures)
	}
	r.holdsOnce(total)
}

func TestATokenThatOutlivedItsRowsLosesNothing(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	// What a crash of ClickHouse can leave: the token of batch 1, and no rows.
	for _, table := range []string{"audit (tenant) ", "rollup (tenant, records) "} {
		values := "('x'" + strings.Repeat(", 1", strings.Count(table, ",")) + ")"
		name, _, _ := strings.Cut(table, " ")
		laketest.Exec(t, r.lake, "INSERT INTO interlock."+table+"SETTINGS async_insert = 0, insert_deduplication_token = '1.0' VALUES "+values,
			"ALTER TABLE interlock."+name+" DELETE WHERE 1")
	}
	r.traffic("acme", 4)
	r.ok(s.sink.flush(t.Context()))
	r.holdsOnce(4)
}

func TestReplicasRaceAndAPausedOneWakesLate(t *testing.T) {
	r := newRig(t)
	replicas := []*service{r.manual(), r.manual(), r.manual()}
	r.traffic("acme", 5)
	mark := must(watermark.Read(t.Context(), r.bus))
	stale := must(replicas[0].sink.build(t.Context(), newPacer(0), mark))
	for range 8 {
		var racing sync.WaitGroup
		for _, s := range replicas {
			racing.Go(func() {
				if _, err := s.seal(t.Context(), ""); err != nil {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		r.traffic("acme", 3)
		r.traffic("globex", 2)
	}
	r.ok(replicas[0].lake.Write(t.Context(), stale.Batch))
	if _, err := replicas[0].sink.commit(t.Context(), mark, watermark.Mark{Held: stale.end}, nil); !errors.Is(err, bus.ErrConflict) {
		t.Errorf("a stale watermark was stored: %v", err)
	}
	r.holdsOnce(45)
}

// runAsReplica makes this process an audit service that never pauses.
func runAsReplica() {
	if os.Getenv("AUDIT_TEST_REPLICA") == "" {
		return
	}
	ctx := context.Background()
	cfg := must(config.Load(ctx))
	s := must(open(ctx, must(node.Open(ctx, cfg, must(bus.Connect(cfg.NATSURL)), "audit"))))
	go func() { _, _ = io.Copy(io.Discard, os.Stdin); os.Exit(0) }()
	for {
		_, _ = s.seal(ctx, "")
		time.Sleep(5 * time.Millisecond)
	}
}

func TestKillsOfTheServiceAndOfClickHouseLoseAndDoubleNothing(t *testing.T) {
	r := newRig(t)
	r.manual().Close()
	random := rand.New(rand.NewPCG(1, 2))
	total := 0
	for round := range 8 {
		replica := exec.Command(os.Args[0])
		replica.Env = append(os.Environ(), "AUDIT_TEST_REPLICA=1", "INTERLOCK_DATA="+r.config.Data,
			"INTERLOCK_NATS_URL="+r.server.URL(), "INTERLOCK_CLICKHOUSE_URL="+r.engine.URL())
		must(replica.StdinPipe())
		before := must(watermark.Read(t.Context(), r.bus)).Batch
		r.ok(replica.Start())
		r.eventually("a batch", func() bool {
			total += len(r.traffic("acme", 20))
			return must(watermark.Read(t.Context(), r.bus)).Batch > before
		})
		total += len(r.traffic("globex", 200))
		time.Sleep(time.Duration(random.IntN(80)) * time.Millisecond)
		if round%2 == 1 {
			r.ok(syscall.Kill(r.engine.PID(), syscall.SIGKILL))
		}
		r.ok(replica.Process.Kill())
		_ = replica.Wait()
		r.eventually("the lake's return", func() bool { return r.lake.Ping(t.Context()) == nil })
	}
	r.manual()
	r.holdsOnce(total)
}

func TestTheServiceWaitsForALakeThatIsDown(t *testing.T) {
	r := newRig(t)
	var down atomic.Bool
	r.faultyLake(func() (bool, bool) { return down.Load(), false })
	down.Store(true)
	r.start()
	for round, want := range []string{"30", "60"} {
		down.Store(true)
		r.traffic("acme", 30)
		if _, err := api.VerifyLake(t.Context(), r.as("admin"), api.VerifyRequest{}, nil); api.StatusOf(err) != http.StatusServiceUnavailable {
			t.Errorf("round %d: verifying a lake that is down gave %v", round, err)
		}
		if status := must(api.GetAuditStatus.Call(t.Context(), r.as("acme"), api.None{})); status.LagSeconds <= 0 {
			t.Errorf("lag = %v", status.LagSeconds)
		}
		down.Store(false)
		r.eventually("the rows", func() bool {
			var count strings.Builder
			_ = r.lake.SQL(t.Context(), "SELECT count() FROM interlock.audit", "TabSeparated", &count)
			return count.String() == want+"\n"
		})
	}
	r.holdsOnce(60)
}

func TestAnotherInstancesLakeIsRefused(t *testing.T) {
	r := newRig(t)
	r.manual()
	r.traffic("acme", 1)
	r.holdsOnce(1)
	r.bus = bustest.New(t)
	if err := Start(t.Context(), r.node()); !errors.Is(err, errForeignLake) {
		t.Errorf("error = %v", err)
	}
}
