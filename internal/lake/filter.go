package lake

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
)

// maxFilterBytes bounds the values of a filter, which travel in a URL.
const maxFilterBytes = 16 << 10

// Scope is the tenant whose rows a query may see. The zero value sees none.
type Scope struct {
	Tenant string
	// All is for the instance's admin.
	All bool
}

// ScopeOf binds the scope from a caller's key.
func ScopeOf(c api.Caller) Scope { return Scope{Tenant: c.Tenant, All: c.Instance && c.Tenant == ""} }

// field is something to filter and to group by.
type field struct {
	name, column string
	list         bool
	values       []string
}

func (f field) rolledUp() bool {
	return f.column == "tenant" || slices.Contains(strings.Split(rollupKey, ", "), f.column)
}

// fields are all that a caller can name. User must have become UserRef before.
func fields(f api.RecordFilter) []field {
	return []field{
		{"tenant", "tenant", false, nil},
		{"id", "id", false, f.ID},
		{"type", "type", false, fullTypes(f.Type)},
		{"decision", "decision", false, f.Decision},
		{"would_decide", "would_decide", false, f.WouldDecide},
		{"reason", "reasons", true, f.Reason},
		{"rule", "rules", true, f.Rule},
		{"finding", "findings", true, f.Finding},
		{"tool", "tool", false, f.Tool},
		{"risk", "risk", false, f.Risk},
		{"intent", "intent", false, f.Intent},
		{"agent", "agent_id", false, f.Agent},
		{"session", "session_id", false, f.Session},
		{"user_ref", "user_ref", false, f.UserRef},
		{"event", "event_id", false, f.Event},
		{"trace_id", "trace_id", false, f.TraceID},
		{"action", "action_id", false, f.Action},
		{"action_state", "action_state", false, f.ActionState},
		{"source", "sources", true, f.Source},
		{"argument", "arrayMap((k, v) -> concat(k, '=', v), mapKeys(audit), mapValues(audit))", true, f.Argument},
		{"actor", "actor", false, f.Actor},
		{"model", "model", false, f.Model},
		{"policy_version", "policy_version", false, f.PolicyVersion},
	}
}

// fullTypes also takes a type as a trace shows it: tool.call for interlock.tool.call.v1.
func fullTypes(types []string) []string {
	full := slices.Clone(types)
	for i, t := range full {
		if !strings.HasPrefix(t, "interlock.") {
			full[i] = "interlock." + t + ".v1"
		}
	}
	return full
}

// where is a condition under construction, and its parameters.
type where struct {
	conditions []string
	params     Params
	// grain is the coarsest of the rollup's that can answer it; 0 if none can.
	grain time.Duration
}

func (w *where) and(condition string) { w.conditions = append(w.conditions, condition) }

func (w *where) String() string { return " WHERE " + strings.Join(w.conditions, " AND ") }

func (s Scope) where(f api.RecordFilter) (*where, error) {
	if !f.To.IsZero() && f.From.After(f.To) {
		return nil, api.Errorf(http.StatusBadRequest, "from is later than to")
	}
	w := &where{conditions: []string{"1"}, params: Params{}, grain: time.Hour}
	if !s.All {
		w.and("tenant = {tenant:String}")
		w.params["tenant"] = s.Tenant
	}
	w.bound("from", ">=", f.From)
	w.bound("to", "<", f.To)
	size := 0
	for _, f := range fields(f) {
		if len(f.values) == 0 {
			continue
		}
		condition := "%s IN {%s:Array(String)}"
		if f.list {
			condition = "hasAny(%s, {%s:Array(String)})"
		}
		w.and(fmt.Sprintf(condition, f.column, f.name))
		w.params[f.name] = f.values
		w.uses(f)
		size += len(strings.Join(f.values, "','"))
	}
	if size > maxFilterBytes {
		return nil, api.Errorf(http.StatusBadRequest, "the values of a filter may have at most %d KiB together", maxFilterBytes>>10)
	}
	return w, nil
}

func (w *where) bound(name, operator string, t time.Time) {
	if t.IsZero() {
		return
	}
	// Times are clamped to what both tables can hold.
	w.params[name] = min(max(t.UnixMicro(), 0), 4_200_000_000e6)
	w.and("time " + operator + " fromUnixTimestamp64Micro({" + name + ":Int64}, 'UTC')")
	w.splitsAt(t.Sub(t.Truncate(time.Hour)))
}

// uses rules out the rollup if it lacks the field.
func (w *where) uses(f field) {
	if !f.rolledUp() {
		w.grain = 0
	}
}

// splitsAt rules out the grains that a time after a full hour would cut through.
func (w *where) splitsAt(d time.Duration) {
	if d%time.Minute != 0 {
		w.grain = 0
	} else if d%time.Hour != 0 {
		w.grain = min(w.grain, time.Minute)
	}
}

// order gives the columns in whose order rows arrive in the lake, so that
// nothing ever appears before a cursor.
func (s Scope) order() []string {
	if s.All {
		return []string{"batch", "tenant", "seq"}
	}
	return []string{"seq"}
}

// cursor names a row. A tenant's says nothing of the others' traffic.
func (s Scope) cursor(batch uint64, tenant string, seq uint64) string {
	if s.All {
		return fmt.Sprintf("%d.%s.%d", batch, base64.RawURLEncoding.EncodeToString([]byte(tenant)), seq)
	}
	return strconv.FormatUint(seq, 10)
}

// past keeps the rows on one side of a cursor: ">" or "<".
func (s Scope) past(w *where, side, cursor string) error {
	if cursor == "" {
		return nil
	}
	// What cannot be read stays zero, and then does not give the cursor back.
	parts := strings.Split(".."+cursor, ".")
	parts = parts[len(parts)-3:]
	batch, _ := strconv.ParseUint(parts[0], 10, 64)
	tenant, _ := base64.RawURLEncoding.DecodeString(parts[1])
	seq, _ := strconv.ParseUint(parts[2], 10, 64)
	if s.cursor(batch, string(tenant), seq) != cursor || len(cursor) > 2048 {
		return api.Errorf(http.StatusBadRequest, "the cursor is not one that was given for this tenant")
	}
	w.params["at_seq"] = seq
	if !s.All {
		w.and("seq " + side + " {at_seq:UInt64}")
		return nil
	}
	w.params["at_batch"], w.params["at_tenant"] = batch, string(tenant)
	w.and("batch " + side + "= {at_batch:UInt64}") // for the index
	w.and("(batch, toString(tenant), seq) " + side + " ({at_batch:UInt64}, {at_tenant:String}, {at_seq:UInt64})")
	return nil
}
