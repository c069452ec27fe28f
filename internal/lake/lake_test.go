package lake_test

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/engine/enginetest"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
)

func TestMain(m *testing.M) {
	engine.RunChild()
	os.Exit(m.Run())
}

func TestReplicasMigrateAtOnceAndRefuseANewerSchema(t *testing.T) {
	address := enginetest.Start(t).URL()
	var replicas sync.WaitGroup
	for range 4 {
		l := laketest.Open(t, address)
		replicas.Go(func() {
			if err := l.Migrate(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()
	l := laketest.Open(t, address)
	if missing, err := l.Missing(t.Context()); err != nil || len(missing) > 0 {
		t.Errorf("missing %q, %v", missing, err)
	}
	laketest.Exec(t, l, "INSERT INTO interlock.migrations (version) SELECT 999")
	if err := l.Migrate(t.Context()); !errors.Is(err, lake.ErrNewerSchema) {
		t.Errorf("error = %v", err)
	}
}

func TestWritersOfOneBatchStoreItOnce(t *testing.T) {
	l, _ := laketest.New(t)
	write := func(number uint64, again bool) {
		batch := lake.Batch{Number: number, Again: again, Rows: []lake.Row{{Tenant: "acme", Seq: int64(number), Leaf: []byte(`{"time":"2027-01-02T03:04:05Z"}`)}}}
		if err := l.Write(t.Context(), batch); err != nil {
			t.Error(err)
		}
	}
	for number := range uint64(5) {
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() { write(number+1, false) })
		}
		writers.Wait()
	}
	// ClickHouse forgets its tokens, as it may when the power fails.
	for _, table := range []string{"audit", "rollup"} {
		laketest.Exec(t, l, "CREATE TABLE default.t AS interlock."+table, "INSERT INTO default.t SELECT * FROM interlock."+table,
			"DROP TABLE interlock."+table+" SYNC", "RENAME TABLE default.t TO interlock."+table)
	}
	write(5, true)
	if got := laketest.Query(t, l, "SELECT count(), (SELECT sum(records) FROM interlock.rollup WHERE grain = 'minute') FROM interlock.audit"); got != "5\t5" {
		t.Errorf("rows and rollup = %q", got)
	}
}

func TestAWriteThatBreaksOffStoresNoRow(t *testing.T) {
	l, _ := laketest.New(t)
	batch := lake.Batch{Number: 1}
	for seq := range int64(1000) {
		batch.Rows = append(batch.Rows, lake.Row{Tenant: "acme", Seq: seq, Leaf: []byte("{}"), Content: make([]byte, 4000)})
	}
	pauses := 0
	batch.Pause = func() { pauses++ }
	if err := l.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	left := pauses * 2 / 3 // in the middle of the content
	batch.Number, batch.Pause = 2, func() {
		if left--; left == 0 {
			cancel()
		}
	}
	if err := l.Write(ctx, batch); err == nil {
		t.Error("a write that was cancelled succeeded")
	}
	cancel()
	batch.Again, batch.Pause = true, nil
	if err := l.Write(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	if got := laketest.Query(t, l, "SELECT count(), sum(length(content)) FROM interlock.audit WHERE batch = 2"); got != "1000\t4000000" {
		t.Errorf("rows and bytes = %q", got)
	}
}

func TestATypeIsFoundByItsFullNameAndByItsShortOne(t *testing.T) {
	l, _ := laketest.New(t)
	if err := l.Write(t.Context(), lake.Batch{Number: 1, Rows: []lake.Row{{Tenant: "acme", Leaf: []byte(`{"type":"interlock.tool.call.v1"}`)}}}); err != nil {
		t.Fatal(err)
	}
	for name, groups := range map[string]int{"interlock.tool.call.v1": 1, "tool.call": 1, "tool": 0} {
		counts, err := l.Count(t.Context(), lake.Scope{Tenant: "acme"}, api.CountRequest{RecordFilter: api.RecordFilter{Type: []string{name}}})
		if err != nil || len(counts.Groups) != groups {
			t.Errorf("%s: %+v, %v", name, counts, err)
		}
	}
}

func TestABadAddressIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{"", "127.0.0.1:8123", "postgres://u:plum@127.0.0.1", "http://u:plum@127.0.0.1:port", "http://u:plum@127.0.0.1?dial_timeout=x"} {
		if _, err := lake.Open(address); err == nil || strings.Contains(err.Error(), "plum") {
			t.Errorf("%q: %v", address, err)
		}
	}
	laketest.Open(t, "https://u:plum@127.0.0.1:8443")
}

func TestTheNativeProtocolWorksToo(t *testing.T) {
	// The engine never listens on TCP by itself, since a wrong password there aborts it.
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(probe.Addr().String())
	dir := t.TempDir()
	if err := errors.Join(probe.Close(), os.Mkdir(filepath.Join(dir, "config.d"), 0o700),
		os.WriteFile(filepath.Join(dir, "config.d", "tcp.xml"), []byte("<clickhouse><tcp_port>"+port+"</tcp_port></clickhouse>"), 0o600)); err != nil {
		t.Fatal(err)
	}
	e, err := engine.Start(t.Context(), engine.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	laketest.Exec(t, laketest.Open(t, e.URL()), "SYSTEM START LISTEN TCP")
	address, _ := url.Parse(e.URL())
	address.Scheme, address.Host = "clickhouse", probe.Addr().String()

	l := laketest.Open(t, address.String())
	const odd = "a'b\\\t客"
	batch := lake.Batch{Number: 1, Rows: []lake.Row{{Tenant: odd, Leaf: []byte(`{"id":"r1","tool":"refund"}`)}}}
	if err := errors.Join(l.Migrate(t.Context()), l.Write(t.Context(), batch), l.Write(t.Context(), batch)); err != nil {
		t.Fatal(err)
	}
	if got := laketest.Query(t, l, "SELECT tool, count() FROM interlock.audit GROUP BY tool -- all"); got != "refund\t1" {
		t.Errorf("rows = %q", got)
	}
	if _, found, err := l.Find(t.Context(), odd, "r1"); !found || err != nil {
		t.Errorf("found = %v, %v", found, err)
	}
	var wrong []string
	err = l.Evidence(t.Context(), lake.Span{Tenant: odd, Own: true}, func(e *lake.Evidence) error {
		wrong = append(wrong, e.Wrong)
		return nil
	})
	if err != nil || len(wrong) != 1 || wrong[0] != "tenant" {
		t.Errorf("a leaf with no tenant: %q, %v", wrong, err)
	}
}
