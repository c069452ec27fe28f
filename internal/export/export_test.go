package export

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/record"
)

func written(t *testing.T, name string, m record.Meta) string {
	t.Helper()
	var out strings.Builder
	out.WriteString(Formats[name].Header)
	if err := Formats[name].Write(&out, &api.Record{Cursor: "7", Seq: 7, Meta: m}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestNoCellOfTheCSVIsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		`=HYPERLINK("http://x.example")`: `'=HYPERLINK("http://x.example")`,
		"+1":                             "'+1",
		" \t@SUM(A1)":                    " \t'@SUM(A1)",
		"\u200b-2":                       "\u200b'-2",
		"＝1":                             "'＝1",
		`a;"=1;b` + "\n=2":               `a;"'=1;b` + "\n'=2",
		`o-1, "a=b" 客户`:                  `o-1, "a=b" 客户`,
	} {
		rows, err := csv.NewReader(strings.NewReader(written(t, "csv", record.Meta{SessionID: text}))).ReadAll()
		if err != nil || len(rows) != 2 {
			t.Fatalf("%q: %d rows, %v", text, len(rows), err)
		}
		if got := rows[1][slices.Index(rows[0], "session_id")]; got != want {
			t.Errorf("%q is written as %q, want %q", text, got, want)
		}
	}
}

func TestOCSFClassesHaveWhatTheyRequire(t *testing.T) {
	required := map[float64][]string{classAPIActivity: {"actor", "api", "src_endpoint"}, classDetection: {"finding_info"}, classDataSecurity: {"finding_info"}}
	found := func(kind string) []events.Finding { return []events.Finding{{Type: kind}} }
	for want, m := range map[string]record.Meta{
		"600399 2 2":  {Type: events.TypeToolCall, Decision: events.Deny, Reasons: []events.Code{events.CodeRule}},
		"600399 2 14": {Type: events.TypeToolCall, Decision: events.RequireApproval},
		"600399 1 8":  {Type: events.TypeToolCall, Decision: events.Allow, Approver: "li"},
		"600399 1 1":  {Type: record.TypeKill, Actor: "on-call"},
		"200401 3 1":  {Type: events.TypeMessage, Decision: events.Allow, WouldDecide: events.Deny, Findings: found("INJECTION")},
		"200401 2 2":  {Type: events.TypePlan, Decision: events.Deny, Reasons: []events.Code{events.CodeSequence}},
		"200601 1 1":  {Type: events.TypeOutput, Decision: events.Allow, Findings: found("SECRET")},
	} {
		m.ID, m.Time = "r1", time.UnixMilli(1500)
		var e map[string]any
		if err := json.Unmarshal([]byte(written(t, "ocsf", m)), &e); err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(e["type_uid"], e["action_id"], e["disposition_id"]); got != want || e["time"] != 1500.0 {
			t.Errorf("%s: type, action and disposition = %s, want %s", m.Type, got, want)
		}
		for _, name := range append(required[e["class_uid"].(float64)], "activity_id", "category_uid", "severity_id", "metadata") {
			if e[name] == nil {
				t.Errorf("%s lacks %s", want, name)
			}
		}
	}
}
