package audit

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

const hostile = "x' OR 1=1 -- \\\t\n{tenant:String} ? $1 @a \\N 客户\x00"

func ids(records []api.Record) []string {
	var list []string
	for _, r := range records {
		list = append(list, r.ID)
	}
	return list
}

func read[Req any](r *rig, route api.Stream[Req], key string, req Req) (string, error) {
	body, err := route.Open(r.Context(), r.as(key), req)
	if err != nil {
		return "", err
	}
	defer body.Close()
	all, err := io.ReadAll(body)
	return string(all), err
}

func TestQueryIsReadOnlyAndTheAdminsAlone(t *testing.T) {
	r := newRig(t)
	r.manual()
	r.traffic("acme", 3)
	r.holdsOnce(3)
	for req, want := range map[api.QueryRequest]string{
		{SQL: "SELECT seq, decision, 'a\tb?' FROM interlock.audit WHERE seq > 0 ORDER BY seq;\n"}: "1\tallow\ta\\tb?\n2\tdeny\ta\\tb?\n",
		{SQL: "SELECT count() AS n FROM interlock.audit -- all", JSON: true}:                      `{"n":3}` + "\n",
		{SQL: "SELECT 1 AS a, 'b' AS b FORMAT CSVWithNames"}:                                      "\"a\",\"b\"\n1,\"b\"\n",
		{SQL: "SHOW TABLES FROM interlock LIKE 'check%'"}:                                         "checkpoints\n",
		{SQL: "SELECT 1 WHERE 0"}: "",
	} {
		if got, err := read(r, api.Query, "admin", req); got != want || err != nil {
			t.Errorf("%s: %q, %v", req.SQL, got, err)
		}
	}
	for _, sql := range []string{
		"", "SELEC", "TRUNCATE TABLE interlock.audit", "ALTER TABLE interlock.audit DELETE WHERE 1 SETTINGS readonly = 0",
		"SELECT 1; DROP TABLE interlock.audit", "INSERT INTO interlock.audit (tenant) VALUES ('x')", "SYSTEM STOP LISTEN HTTP",
	} {
		if _, err := read(r, api.Query, "admin", api.QueryRequest{SQL: sql}); api.StatusOf(err) != http.StatusBadRequest {
			t.Errorf("%s: %v", sql, err)
		}
	}
	if _, err := read(r, api.Query, "admin", api.QueryRequest{SQL: "SELECT throwIf(number = 900000), number FROM numbers(1000000)"}); err == nil {
		t.Error("half an answer passed for the whole")
	}
	if _, err := read(r, api.Query, "acme", api.QueryRequest{SQL: "SELECT 1"}); api.StatusOf(err) != http.StatusForbidden {
		t.Errorf("an analyst's SQL gave %v", err)
	}
	r.holdsOnce(3)
}

func TestA17AnotherTenantGetsNothingAndNoHint(t *testing.T) {
	r := newRig(t)
	r.manual()
	secret := call("acme", "theirs", events.Deny)
	secret.Sources = []record.Source{{ID: "their-doc", Digest: "d"}}
	secret.ValueDigests = []string{r.vault.Root.Tenant("acme").Value("drop@evil.example")}
	r.log(secret)
	r.traffic("globex", 1)
	r.holdsOnce(2)
	r.exec("ALTER TABLE interlock.audit UPDATE approver = 'x' WHERE tenant = 'acme'")

	ctx := t.Context()
	ask := func(key, session, id, source, value string) []string {
		c, filter := r.as(key), api.RecordFilter{Session: []string{session}}
		return []string{
			fmt.Sprint(api.Search.Call(ctx, c, api.SearchRequest{RecordFilter: filter})),
			fmt.Sprint(api.Count.Call(ctx, c, api.CountRequest{RecordFilter: filter})),
			fmt.Sprint(read(r, api.Export, key, api.ExportRequest{RecordFilter: filter})),
			fmt.Sprint(api.Trace.Call(ctx, c, api.TraceRequest{Session: session, Content: true, Purpose: "p"})),
			fmt.Sprint(api.Impact.Call(ctx, c, api.ImpactRequest{Source: source})),
			fmt.Sprint(api.Impact.Call(ctx, c, api.ImpactRequest{Value: value})),
			fmt.Sprint(api.Prove.Call(ctx, c, api.ProveRequest{ID: id})),
		}
	}
	absent := ask("globex", "nobody's", "no-id", "no-doc", "no@evil.example")
	other := ask("globex", "theirs", secret.ID, "their-doc", "drop@evil.example")
	own := ask("acme", "theirs", secret.ID, "their-doc", "drop@evil.example")
	admin := ask("admin", "theirs", secret.ID, "their-doc", "drop@evil.example")
	for i := range absent {
		if other[i] != absent[i] || own[i] == absent[i] || admin[i] == absent[i] {
			t.Errorf("route %d:\nabsent %s\nother  %s\nown    %s\nadmin  %s", i, absent[i], other[i], own[i], admin[i])
		}
	}
	if report := r.verify("globex"); !report.Intact || report.Tenants != 1 || r.verify("acme").Intact {
		t.Errorf("globex's check = %+v", report)
	}
	rest := fmt.Sprint(must(api.SignCheckpoints.Call(ctx, r.as("globex"), api.None{})), must(api.Count.Call(ctx, r.as("globex"), api.CountRequest{By: []string{"tenant"}})))
	if strings.Contains(rest, "acme") || !strings.Contains(rest, "globex") {
		t.Errorf("globex sees %s", rest)
	}
}

func TestSearchFiltersAndPages(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	odd := call("acme", hostile, events.Deny)
	odd.Tool, odd.Rules, odd.Audit["note"] = hostile, []string{hostile}, hostile
	odd.UserRef, odd.Time = r.vault.Root.Tenant("acme").UserRef("li.na"), odd.Time.Add(-time.Hour)
	r.log(odd)
	for range 3 {
		r.traffic("globex", 2)
		r.traffic("acme", 3)
		r.ok(s.sink.flush(t.Context()))
	}
	h := []string{hostile}
	for _, f := range []api.RecordFilter{
		{Session: h}, {Tool: append(h, "other")}, {Rule: h}, {Argument: []string{"note=" + hostile}}, {User: []string{"li.na"}},
		{User: []string{"li.na"}, UserRef: []string{odd.UserRef, call("acme", "", events.Allow).UserRef}},
		{ID: []string{odd.ID}}, {From: odd.Time, To: odd.Time.Add(time.Microsecond), Decision: []string{"deny"}, Finding: []string{"SECRET"}},
	} {
		for _, key := range []string{"acme", "admin"} {
			page := must(api.Search.Call(t.Context(), r.as(key), api.SearchRequest{RecordFilter: f}))
			if len(page.Records) != 1 || page.Records[0].ID != odd.ID || page.Records[0].Tool != hostile {
				t.Errorf("%s with %+v found %q", key, f, ids(page.Records))
			}
		}
	}
	for key, total := range map[string]int{"acme": 10, "admin": 16} {
		var all []api.Record
		for req := (api.SearchRequest{Limit: 3}); len(all) == 0 || req.Before != ""; {
			page := must(api.Search.Call(t.Context(), r.as(key), req))
			all, req.Before = append(all, page.Records...), page.Next
		}
		slices.Reverse(all)
		tail := must(api.Search.Call(t.Context(), r.as(key), api.SearchRequest{After: all[0].Cursor}))
		if len(all) != total || !slices.Equal(ids(tail.Records), ids(all[1:])) {
			t.Errorf("%s: back %q, forward %q", key, ids(all), ids(tail.Records))
		}
	}
	twoPeople := api.RecordFilter{User: []string{"other"}, UserRef: []string{odd.UserRef}}
	if page := must(api.Search.Call(t.Context(), r.as("acme"), api.SearchRequest{RecordFilter: twoPeople})); len(page.Records) > 0 {
		t.Errorf("one user and another's pseudonym found %q", ids(page.Records))
	}
	for _, bad := range []api.SearchRequest{
		{Limit: 1001}, {Before: "1 OR 1"}, {After: "1.YWNtZQ.0"}, {RecordFilter: api.RecordFilter{Tool: []string{strings.Repeat("'", 20000)}}},
		{RecordFilter: api.RecordFilter{From: odd.Time, To: odd.Time.Add(-time.Hour)}},
	} {
		if _, err := api.Search.Call(t.Context(), r.as("acme"), bad); api.StatusOf(err) != http.StatusBadRequest {
			t.Errorf("%.60v: %v", bad, err)
		}
	}
}

func TestCountsAreTheSameFromRollupAndRows(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	start := time.Date(2027, 1, 1, 9, 0, 0, 0, time.UTC)
	for i := range 6 {
		m := call("acme", "s", []events.Decision{events.Deny, events.Allow, events.Allow}[i%3])
		m.Time, m.LatencyMicros = start.Add(time.Duration(i)*40*time.Second), int64(i+1)*64
		r.log(m)
		r.ok(s.sink.flush(t.Context()))
	}
	count := func(req api.CountRequest) api.Counts { return must(api.Count.Call(t.Context(), r.as("acme"), req)) }
	byTime := api.CountRequest{RecordFilter: api.RecordFilter{From: start}, By: []string{"decision"}, Every: duration.Duration(2 * time.Minute), Latency: true}
	want := api.Counts{Groups: []api.Group{
		{Time: start, Keys: []string{"allow"}, Records: 2, TokensIn: 14, P50Micros: 128, P99Micros: 192},
		{Time: start, Keys: []string{"deny"}, Records: 1, TokensIn: 7, P50Micros: 64, P99Micros: 64},
		{Time: start.Add(2 * time.Minute), Keys: []string{"allow"}, Records: 2, TokensIn: 14, P50Micros: 320, P99Micros: 384},
		{Time: start.Add(2 * time.Minute), Keys: []string{"deny"}, Records: 1, TokensIn: 7, P50Micros: 256, P99Micros: 256},
	}}
	fromRows := byTime
	fromRows.From = start.Add(-time.Second)
	for _, req := range []api.CountRequest{byTime, fromRows} {
		if got := count(req); !reflect.DeepEqual(got, want) {
			t.Errorf("from %v: %+v", req.From, got)
		}
	}
	if got := count(api.CountRequest{By: []string{"finding", "session"}, Limit: 1}); fmt.Sprint(got.Groups[0].Keys, got.Groups[0].Records, got.More) != "[INJECTION s] 2 true" {
		t.Errorf("by finding: %+v", got)
	}
	if got := count(api.CountRequest{RecordFilter: api.RecordFilter{To: start.Add(41 * time.Second)}}); got.Groups[0].Records != 2 {
		t.Errorf("part of a minute: %+v", got)
	}
	if _, err := api.Count.Call(t.Context(), r.as("acme"), api.CountRequest{By: []string{"leaf"}}); api.StatusOf(err) != http.StatusBadRequest {
		t.Errorf("grouping by a column that is not offered gave %v", err)
	}
	r.exec("TRUNCATE TABLE interlock.audit")
	if got := count(api.CountRequest{RecordFilter: api.RecordFilter{From: start, Decision: []string{"deny"}}}); got.Groups[0].Records != 2 {
		t.Errorf("whole hours: %+v", got)
	}
	if got := count(byTime); !reflect.DeepEqual(got, want) {
		t.Errorf("whole minutes were not served from the rollup: %+v", got)
	}
}

func TestReadingContentIsOnRecord(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	said, held, erased := call("acme", "s/1", events.Allow), call("acme", "s/1", events.RequireApproval), call("acme", "s/1", events.Allow)
	r.log(said)
	erased.UserRef = "gone"
	for m, sealer := range map[*record.Meta]*vault.Sealer{&held: must(r.vault.Sealer(t.Context(), held.UserRef)), &erased: vault.NewSealer(vault.Key{})} {
		sealed := must(vault.SealJSON(sealer, m.ID, &record.Content{Arguments: []byte(`{"to":"[EMAIL_ADDRESS]"}`), Approval: &events.Approval{Summary: "to li.na@mail.example"}}))
		must(r.bus.Append(t.Context(), &nats.Msg{Subject: bus.HomeOf("acme").Session("s"), Data: must(record.Encode[struct{}](m, nil, sealed))}))
	}
	r.holdsOnce(3)
	trace := func(req api.TraceRequest) (string, error) {
		req.Session = "s/1"
		page, err := api.Trace.Call(t.Context(), r.as("acme"), req)
		return string(must(json.Marshal(page))), err
	}
	if plain := must(trace(api.TraceRequest{})); strings.Contains(plain, `"content":`) || !strings.Contains(plain, said.ID) {
		t.Errorf("trace without content = %s", plain)
	}
	if _, err := trace(api.TraceRequest{Content: true, Purpose: " "}); api.StatusOf(err) != http.StatusBadRequest {
		t.Errorf("content with no purpose gave %v", err)
	}
	full := must(trace(api.TraceRequest{Content: true, Purpose: "complaint of li.na@mail.example"}))
	for part, want := range map[string]bool{"said " + said.EventID: true, `{"to":"[EMAIL_ADDRESS]"}`: true, `"withheld":"erased"`: true, "li.na": false} {
		if strings.Contains(full, part) != want {
			t.Errorf("%q in the trace: want %v: %s", part, want, full)
		}
	}
	r.ok(s.sink.flush(t.Context()))
	if got := r.query("SELECT tenant, actor, target, note FROM interlock.audit WHERE type = 'interlock.content.read.v1'"); got != "acme\tana\ts/1\tcomplaint of [EMAIL_ADDRESS]" {
		t.Errorf("readings on record = %q", got)
	}

	stream := must(r.bus.JS.Stream(t.Context(), bus.HomeOf("acme").Stream())).CachedInfo()
	stream.Config.MaxBytes = int64(stream.State.Bytes) + 1
	must(r.bus.JS.UpdateStream(t.Context(), stream.Config))
	if shown, err := trace(api.TraceRequest{Content: true, Purpose: "p"}); err == nil {
		t.Errorf("content was shown although its reading could not be recorded: %s", shown)
	}
}

func TestImpactShowsWhatCameAfter(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	reads := func(session string, dropped events.Code) record.Meta {
		m := call("acme", session, events.Allow)
		m.Type, m.Tool, m.Sources = events.TypeContext, "", []record.Source{{ID: hostile, Digest: "ab12", Dropped: dropped}}
		if dropped == "" {
			m.ValueDigests = []string{r.vault.Root.Tenant("acme").Value("drop@evil.example")}
		}
		return m
	}
	mail, child, crowded := call("acme", hostile, events.Deny), call("acme", "child", events.Allow), call("acme", "crowded", events.Allow)
	mail.Tool, child.ParentSession, crowded.ValueDigests = "send_email", hostile, []string{record.MoreValues}
	r.log(call("acme", hostile, events.Allow), reads(hostile, ""), mail, mail, reads(hostile, ""), child, crowded,
		reads("spared", events.CodeInjection), call("acme", "spared", events.Allow), reads("idle", ""))
	r.ok(s.sink.flush(t.Context()))

	for req, unindexed := range map[api.ImpactRequest]uint64{{Source: hostile}: 0, {Source: "ab12"}: 0, {Value: "Drop@evil.example"}: 1} {
		exposure := must(api.Impact.Call(t.Context(), r.as("acme"), req))
		var got []string
		for _, e := range exposure.Sessions {
			got = append(got, fmt.Sprint(e.SessionID, " ", e.Seq, " ", e.UserRef))
			for _, c := range e.Calls {
				got = append(got, fmt.Sprint(c.SessionID, " ", c.Tool, " ", c.Decision, " ", c.Count))
			}
		}
		want := []string{"idle 9 u1", hostile + " 1 u1", hostile + " send_email deny 2", "child refund_order allow 1"}
		if exposure.Total != 2 || exposure.Unindexed != unindexed || !slices.Equal(got, want) {
			t.Errorf("%+v: %d sessions, %d unindexed: %q", req, exposure.Total, exposure.Unindexed, got)
		}
	}
	for _, bad := range []api.ImpactRequest{{}, {Source: "a", Value: "a@b.example"}, {Value: "4111111111111111"}} {
		if _, err := api.Impact.Call(t.Context(), r.as("acme"), bad); api.StatusOf(err) != http.StatusBadRequest {
			t.Errorf("%+v: %v", bad, err)
		}
	}
}

func TestExportResumesFromItsCursor(t *testing.T) {
	r := newRig(t)
	s := r.manual()
	for range 2 {
		r.traffic("globex", 2)
		r.traffic("acme", 3)
		r.ok(s.sink.flush(t.Context()))
	}
	for key, total := range map[string]int{"acme": 6, "admin": 10} {
		head := must(csv.NewReader(strings.NewReader(must(read(r, api.Export, key, api.ExportRequest{Format: "csv", Limit: 4})))).ReadAll())
		cursor := head[4][0]
		for format, headers := range map[string]int{"jsonl": 0, "csv": 1, "ocsf": 0} {
			export := func(req api.ExportRequest) string { req.Format = format; return must(read(r, api.Export, key, req)) }
			whole, first := export(api.ExportRequest{}), export(api.ExportRequest{Limit: 4})
			if strings.Count(whole, "\n") != total+headers || !strings.Contains(first, `"`+cursor+`"`) || first+export(api.ExportRequest{After: cursor}) != whole {
				t.Errorf("%s as %s: the parts are not the whole:\n%s", key, format, whole)
			}
		}
	}
	if _, err := read(r, api.Export, "acme", api.ExportRequest{Format: "xml"}); api.StatusOf(err) != http.StatusBadRequest {
		t.Errorf("an unknown format gave %v", err)
	}
}
