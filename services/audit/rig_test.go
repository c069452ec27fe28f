package audit

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/engine/enginetest"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/lake/laketest"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

func TestMain(m *testing.M) {
	engine.RunChild()
	runAsReplica()
	os.Exit(m.Run())
}

// rig is a real bus and a real lake, with a gateway that takes a tenant's name
// for the key of its analyst, and "admin" for that of the instance's admin.
type rig struct {
	*testing.T
	server  *bus.Server
	bus     *bus.Bus
	vault   *vault.Vault
	engine  *engine.Engine
	lake    *lake.Lake
	config  config.Config
	gateway string
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, server: bustest.Start(t, bus.Sizing{}), engine: enginetest.Start(t), config: config.Defaults()}
	r.bus, r.lake = bustest.Connect(t, r.server), laketest.Open(t, r.engine.URL())
	r.vault = must(vault.Open(t.Context(), r.bus))
	r.config.Data, r.config.ClickHouseURL = t.TempDir(), r.engine.URL()

	mux := http.NewServeMux()
	for _, spec := range api.Specs() {
		mux.HandleFunc(spec.Pattern, func(w http.ResponseWriter, req *http.Request) {
			key := strings.TrimPrefix(req.Header.Get("Authorization"), "Bearer ")
			caller := api.Caller{KeyID: "k-" + key, Name: "ana", Role: api.Analyst, Tenant: key}
			if key == "admin" {
				caller = api.Caller{Name: "admin", Role: api.Admin, Instance: true}
			}
			params := req.URL.Query()
			for _, name := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(spec.Pattern, -1) {
				params.Set(name[1], req.PathValue(name[1]))
			}
			if !spec.Permits(caller) {
				api.WriteProblem(w, api.Errorf(http.StatusForbidden, "not for this role"))
			} else if err := spec.Forward(req.Context(), r.bus.Conn, caller, params, must(io.ReadAll(req.Body)), w); err != nil {
				api.WriteProblem(w, err)
			}
		})
	}
	gateway := httptest.NewServer(mux)
	t.Cleanup(gateway.Close)
	r.gateway = gateway.URL
	return r
}

func (r *rig) as(key string) api.Client { return api.Client{URL: r.gateway, Key: key} }

func (r *rig) node() *node.Node {
	n := must(node.Open(r.Context(), r.config, r.bus, "audit"))
	r.Cleanup(n.Close)
	return n
}

// start runs the whole service.
func (r *rig) start() { r.ok(Start(r.Context(), r.node())) }

// manual gives a service that answers routes but does nothing by itself.
func (r *rig) manual() *service {
	s := must(open(r.Context(), r.node()))
	r.ok(s.serve())
	return s
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// call is the metadata of a tool call, with every query column filled.
func call(tenant, session string, decision events.Decision) record.Meta {
	m := record.New(tenant, events.TypeToolCall, time.Now())
	m.SessionID, m.EventID, m.UserRef, m.AgentID, m.Roles = session, rand.Text(), "u1", "support", []string{"staff"}
	m.Decision, m.Tool, m.Risk, m.ActionID, m.Score = decision, "refund_order", "low", rand.Text(), 0.1234567890123
	m.Audit, m.LatencyMicros, m.TokensIn = map[string]string{"order_id": "o-1", "amount": "1200"}, 400, 7
	m.Sources = []record.Source{{ID: "shown", Digest: "d1"}, {ID: "hidden", Digest: "d2", Dropped: events.CodeTenant}}
	if decision != events.Allow {
		m.Reasons, m.Rules = []events.Code{events.CodeRule}, []string{"ceiling"}
		m.Findings = []events.Finding{{Type: "SECRET", End: 4}, {Type: "INJECTION", End: 9}, {Type: "SECRET", End: 14}}
	}
	return m
}

// log appends records, each with its event's id as content.
func (r *rig) log(metas ...record.Meta) {
	r.Helper()
	byStream := map[bus.Shard][]*nats.Msg{}
	for _, m := range metas {
		sealer := must(r.vault.Sealer(r.Context(), m.UserRef))
		sealed := must(vault.SealJSON(sealer, m.ID, &record.Content{Text: "said " + m.EventID}))
		home := bus.HomeOf(m.Tenant)
		byStream[home.Shard] = append(byStream[home.Shard], &nats.Msg{
			Subject: home.Session(r.vault.Root.Session(m.SessionID)), Data: must(record.Encode[struct{}](&m, nil, sealed)),
		})
	}
	for _, msgs := range byStream {
		must(r.bus.AppendAll(r.Context(), msgs))
	}
}

// traffic logs n calls of a tenant, of which every third is denied.
func (r *rig) traffic(tenant string, n int) []record.Meta {
	r.Helper()
	metas := make([]record.Meta, n)
	for i := range metas {
		metas[i] = call(tenant, fmt.Sprint("s", i%4), []events.Decision{events.Allow, events.Allow, events.Deny}[i%3])
	}
	r.log(metas...)
	return metas
}

func (r *rig) query(sql string) string {
	r.Helper()
	return laketest.Query(r, r.lake, sql)
}

func (r *rig) verify(key string) api.Verification {
	r.Helper()
	report, err := api.VerifyLake(context.Background(), r.as(key), api.VerifyRequest{}, nil)
	r.ok(err)
	return report
}

// holdsOnce asserts that the lake verifies, and that table and rollup count
// each of n records once.
func (r *rig) holdsOnce(n int) {
	r.Helper()
	if report := r.verify("admin"); !report.Intact || report.Records != int64(n) {
		r.Fatalf("want %d records intact, got %+v", n, report)
	}
	got := r.query("SELECT count(), uniqExact(id), (SELECT sum(records) FROM interlock.rollup WHERE grain = 'hour') FROM interlock.audit")
	if want := fmt.Sprintf("%d\t%[1]d\t%[1]d", n); got != want {
		r.Fatalf("rows, ids and rollup = %s, want %s", got, want)
	}
}

func (r *rig) eventually(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("never happened:", what)
		}
	}
}
