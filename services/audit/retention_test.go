package audit

import (
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/proof"
)

const day = 24 * time.Hour

func TestContentExpiresByRiskAndOnlyUnderASignature(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	medium := call("acme", "s", events.Allow)
	medium.Risk = "medium"
	r.log(call("acme", "s", events.Allow), medium, call("acme", "s", events.Deny))
	r.holdsOnce(3)
	for _, c := range []struct {
		after time.Duration
		kept  string
	}{{6 * day, "[0,1,2]"}, {9 * day, "[1,2]"}, {32 * day, "[2]"}} {
		r.ok(s.retain(t.Context(), time.Now().Add(c.after)))
		if got := r.query("SELECT arraySort(groupArray(seq)) FROM interlock.audit WHERE content != ''"); got != c.kept {
			t.Errorf("after %v the content of %s is kept, want %s", c.after, got, c.kept)
		}
		r.holdsOnce(3)
	}
	page := must(api.Trace.Call(t.Context(), r.as("acme"), api.TraceRequest{Session: "s", Content: true, Purpose: "case 7"}))
	if first, last := page.Records[0], page.Records[2]; first.Withheld != "expired" || first.Content != nil || last.Content == nil {
		t.Errorf("trace = %+v", page)
	}

	// Making a record look like one of low risk gets its content deleted, but not unnoticed.
	r.exec("ALTER TABLE interlock.audit UPDATE decision = 'allow' WHERE seq = 2")
	r.ok(s.retain(t.Context(), time.Now().Add(32*day)))
	r.exec("ALTER TABLE interlock.audit UPDATE decision = 'deny' WHERE seq = 2")
	if got := summary(r.verify("acme")); got != "changed 2" {
		t.Errorf("faults = %q", got)
	}
}

func TestDroppedPrefixesNeverLookLikeTampering(t *testing.T) {
	r := newRig(t)
	r.config.KeepRecords = duration.Duration(365 * day)
	s := r.manual()
	r.traffic("acme", 11)
	r.holdsOnce(11)
	exported := r.trusted()
	r.exec("CREATE TABLE default.audit ENGINE = Log AS SELECT * FROM interlock.audit")

	r.exec("ALTER TABLE interlock.audit UPDATE time = time - INTERVAL 2 YEAR WHERE 1")
	r.ok(s.retain(t.Context(), time.Now()))
	if got := r.query("SELECT count() FROM interlock.audit"); got != "11" {
		t.Fatalf("backdated rows were dropped: %s are left", got)
	}

	later := r.traffic("acme", 6)
	r.ok(s.sink.flush(t.Context()))
	r.ok(s.retain(t.Context(), time.Now().Add(367*day)))
	if got := r.query("SELECT min(seq), count() FROM interlock.audit"); got != "11\t6" {
		t.Fatalf("first seq and rows = %s", got)
	}
	if report := r.verifyAlone(exported); !report.Intact || report.Records != 6 {
		t.Errorf("against an older checkpoint: %+v", report)
	}
	for _, m := range later {
		p := must(proof.ParseInclusion([]byte(must(api.Prove.Call(t.Context(), r.as("acme"), api.ProveRequest{ID: m.ID})).Proof)))
		r.ok(p.Check(exported.Keys))
	}

	for _, c := range []struct{ name, sql, want string }{
		{"a deletion that is half done", "INSERT INTO interlock.audit SELECT * FROM default.audit WHERE seq IN (3, 7)", ""},
		{"a row slipped in among the dropped", "INSERT INTO interlock.audit SELECT * REPLACE (seq - 1 AS seq) FROM (SELECT * FROM default.audit WHERE seq = 9)", "changed 8"},
		{"one more row removed", "ALTER TABLE interlock.audit DELETE WHERE seq <= 11", "removed 11"},
	} {
		r.exec(c.sql)
		if got := summary(r.verify("acme")); got != c.want {
			t.Errorf("%s: faults = %q, want %q", c.name, got, c.want)
		}
	}
}
