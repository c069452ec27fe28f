package export

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/record"
)

type cell struct{ column, text string }

func cells(r *api.Record) []cell {
	var arguments, sources []string
	for _, name := range slices.Sorted(maps.Keys(r.Audit)) {
		arguments = append(arguments, name+"="+r.Audit[name])
	}
	for _, source := range admitted(r.Sources) {
		sources = append(sources, source.ID)
	}
	return []cell{
		{"cursor", r.Cursor}, {"tenant", r.Tenant}, {"seq", fmt.Sprint(r.Seq)}, {"id", r.ID},
		{"time", r.Time.Format(time.RFC3339Nano)}, {"type", string(r.Type)},
		{"session_id", r.SessionID}, {"event_id", r.EventID}, {"trace_id", r.TraceID},
		{"user_ref", r.UserRef}, {"agent_id", r.AgentID},
		{"decision", string(r.Decision)}, {"would_decide", string(r.WouldDecide)},
		{"reasons", join(r.Reasons)}, {"rules", join(r.Rules)}, {"findings", join(findingTypes(r))},
		{"intent", r.Intent}, {"tool", r.Tool}, {"risk", r.Risk},
		{"action_id", r.ActionID}, {"action_state", string(r.ActionState)}, {"args_digest", r.ArgsDigest},
		{"audit", join(arguments)}, {"approval_id", r.ApprovalID}, {"approver", r.Approver}, {"sources", join(sources)},
		{"actor", r.Actor}, {"target", r.Target}, {"note", r.Note},
		{"latency_us", fmt.Sprint(r.LatencyMicros)}, {"tokens_in", fmt.Sprint(r.TokensIn)}, {"tokens_out", fmt.Sprint(r.TokensOut)},
		{"model", r.Model}, {"prompt_version", r.PromptVersion}, {"policy_version", r.PolicyVersion}, {"detector_version", r.DetectorVersion},
	}
}

func csvHeader() string {
	var columns []string
	for _, c := range cells(&api.Record{}) {
		columns = append(columns, c.column)
	}
	return strings.Join(columns, ",") + "\r\n"
}

// writeCSV quotes every cell, which encoding/csv cannot be told to do.
func writeCSV(w io.Writer, r *api.Record) error {
	var texts []string
	for _, c := range cells(r) {
		texts = append(texts, `"`+strings.ReplaceAll(inert(c.text), `"`, `""`)+`"`)
	}
	_, err := io.WriteString(w, strings.Join(texts, ",")+"\r\n")
	return err
}

// inert puts an apostrophe before whatever a spreadsheet could take for the
// start of a formula. One that is set to split at semicolons or tabs ignores
// the quotes here, so a cell may also start after one of those, or a line break.
func inert(text string) string {
	var b strings.Builder
	atStart := true
	for _, r := range text {
		if atStart && strings.ContainsRune("=+-@＝＋－＠", r) {
			b.WriteByte('\'')
		}
		b.WriteRune(r)
		blank := unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '"'
		atStart = atStart && blank || strings.ContainsRune(";\t\r\n", r)
	}
	return b.String()
}

func join[S ~string](list []S) string {
	texts := make([]string, len(list))
	for i, s := range list {
		texts[i] = string(s)
	}
	return strings.Join(texts, " | ")
}

func findingTypes(r *api.Record) []string {
	var types []string
	for _, f := range r.Findings {
		types = append(types, f.Type)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func admitted(sources []record.Source) []record.Source {
	return slices.DeleteFunc(slices.Clone(sources), func(s record.Source) bool { return s.Dropped != "" })
}
