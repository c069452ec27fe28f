package api

import (
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/record"
)

// The routes that analysts read the lake through.
var (
	Search = route[SearchRequest, Page](Spec{
		Pattern: "GET /v1/records", Service: "audit", Roles: investigators,
		Summary: "Search the records, newest first",
	})
	Count = route[CountRequest, Counts](Spec{
		Pattern: "GET /v1/records/counts", Service: "audit", Roles: investigators,
		Summary: "Count records by time and by any of their fields",
	})
	Export = stream[ExportRequest](Spec{
		Pattern: "GET /v1/records/export", Service: "audit", Roles: investigators,
		Summary: "Export records as JSON Lines, CSV or OCSF, oldest first",
	})
	Trace = route[TraceRequest, Page](Spec{
		Pattern: "GET /v1/traces/{session}", Service: "audit", Roles: investigators,
		Summary: "A session from intent to output",
	})
	Impact = route[ImpactRequest, Exposure](Spec{
		Pattern: "POST /v1/impact", Service: "audit", Roles: investigators,
		Summary: "The sessions that read a source or saw a value, and their calls after that",
	})
)

// RecordFilter picks records. A record must match every field that is set, and any
// one value of a list.
type RecordFilter struct {
	From time.Time `json:"from,omitzero" help:"From this time on, as in 2027-01-31 or 2027-01-31T09:00Z."`
	To   time.Time `json:"to,omitzero" help:"Before this time."`

	ID            []string `json:"id,omitempty" sep:"none" help:"Record id."`
	Type          []string `json:"type,omitempty" help:"Event type, such as interlock.tool.call.v1."`
	Decision      []string `json:"decision,omitempty" enum:"allow,deny,require_approval,duplicate" help:"allow, deny, require_approval or duplicate."`
	WouldDecide   []string `json:"would_decide,omitempty" enum:"allow,deny,require_approval,duplicate" help:"The decision in observe mode."`
	Reason        []string `json:"reason,omitempty" help:"Reason code."`
	Rule          []string `json:"rule,omitempty" sep:"none" help:"Rule name."`
	Finding       []string `json:"finding,omitempty" help:"Finding type, such as SECRET."`
	Tool          []string `json:"tool,omitempty" sep:"none" help:"Tool name."`
	Risk          []string `json:"risk,omitempty" enum:"low,medium,high,forbidden" help:"low, medium, high or forbidden."`
	Intent        []string `json:"intent,omitempty" sep:"none" help:"Declared intent."`
	Agent         []string `json:"agent,omitempty" sep:"none" help:"Agent id."`
	Session       []string `json:"session,omitempty" sep:"none" help:"Session id."`
	User          []string `json:"user,omitempty" sep:"none" help:"User id, as the platform sends it."`
	UserRef       []string `json:"user_ref,omitempty" help:"A user's pseudonym."`
	Event         []string `json:"event,omitempty" sep:"none" help:"Event id."`
	TraceID       []string `json:"trace_id,omitempty" help:"OpenTelemetry trace id."`
	Action        []string `json:"action,omitempty" sep:"none" help:"Action id."`
	ActionState   []string `json:"action_state,omitempty" enum:"pending,executing,succeeded,failed,unknown" help:"State of the action."`
	Source        []string `json:"source,omitempty" sep:"none" help:"Id of a context item that was admitted."`
	Argument      []string `json:"argument,omitempty" sep:"none" help:"NAME=VALUE of an argument that the tool's audit key lists."`
	Actor         []string `json:"actor,omitempty" sep:"none" help:"Name of the key behind an operator's act."`
	Model         []string `json:"model,omitempty" sep:"none" help:"Model name."`
	PolicyVersion []string `json:"policy_version,omitempty" help:"Policy version."`
}

// SearchRequest asks for one page of records.
type SearchRequest struct {
	RecordFilter
	// Before is a cursor: the page holds older records, newest first.
	Before string `json:"before,omitempty"`
	// After is a cursor: the page holds newer records, oldest first. Polling
	// with it is a live tail that misses nothing.
	After string `json:"after,omitempty"`
	// Limit is 100 unless set, and at most 1,000.
	Limit int `json:"limit,omitzero"`
}

// Page is some records.
type Page struct {
	Records []Record `json:"records"`
	// Next is the cursor to go on from, in the same direction, if there is more.
	Next string `json:"next,omitempty"`
}

// Record is a row of the lake.
type Record struct {
	Cursor string `json:"cursor"`
	Seq    uint64 `json:"seq"`
	record.Meta

	// Content is there only in a trace that asked for it. Withheld then says
	// why a record's is not: "expired" or "erased".
	Content  *record.Content `json:"content,omitzero"`
	Withheld string          `json:"withheld,omitempty"`
}

// CountRequest asks for counts. It is served from the rollup when its times are
// whole minutes, or better whole hours, and it names only fields that the rollup keeps.
type CountRequest struct {
	RecordFilter
	// By names up to three fields of [RecordFilter].
	By []string `json:"by,omitempty"`
	// Every splits the counts by time.
	Every duration.Duration `json:"every,omitzero"`
	// Latency asks for the quantiles too.
	Latency bool `json:"latency,omitzero"`
	// Limit is 1,000 unless set, and at most 10,000.
	Limit int `json:"limit,omitzero"`
}

// Counts are in order of time, and then largest first.
type Counts struct {
	Groups []Group `json:"groups"`
	// More says that the limit left groups out.
	More bool `json:"more,omitzero"`
}

// Group is the records that agree in the fields asked for.
type Group struct {
	Time time.Time `json:"time,omitzero"`
	// Keys are the values of the fields in By. A record with several reasons,
	// rules, findings or sources counts under each, and one with none under none.
	Keys      []string `json:"keys"`
	Records   uint64   `json:"records"`
	TokensIn  int64    `json:"tokens_in"`
	TokensOut int64    `json:"tokens_out"`
	// The quantiles of latency are right to about 3%.
	P50Micros float64 `json:"p50_us,omitzero"`
	P99Micros float64 `json:"p99_us,omitzero"`
}

// ExportRequest asks for every record that matches.
type ExportRequest struct {
	RecordFilter
	// Format is jsonl, csv or ocsf; jsonl unless set.
	Format string `json:"format,omitempty"`
	// After is the cursor of the last record that was received.
	After string `json:"after,omitempty"`
	// Limit ends the export after that many records.
	Limit int `json:"limit,omitzero"`
}

// TraceRequest asks for a session's records, oldest first.
type TraceRequest struct {
	Session string `json:"session"`
	After   string `json:"after,omitempty"`
	// Content asks for the redacted content too. That is put on record, with
	// the Purpose, before any is shown.
	Content bool   `json:"content,omitzero"`
	Purpose string `json:"purpose,omitempty"`
}

// ImpactRequest names a source or a value.
type ImpactRequest struct {
	// Source is the id or the digest of a context item.
	Source string `json:"source,omitempty"`
	// Value is an e-mail address, a link, a host or an id.
	Value string    `json:"value,omitempty"`
	From  time.Time `json:"from,omitzero"`
	// Offset skips sessions. An answer has at most 100.
	Offset int `json:"offset,omitzero"`
}

// Exposure is the sessions that something reached, the latest first.
type Exposure struct {
	Total    uint64    `json:"total"`
	Sessions []Exposed `json:"sessions"`
	// Unindexed counts the steps that held more values than are indexed. The
	// value may have been in those too.
	Unindexed uint64 `json:"unindexed,omitzero"`
}

// Exposed is a session from the step on that it first read or saw something in.
type Exposed struct {
	Tenant    string    `json:"tenant"`
	SessionID string    `json:"session_id"`
	UserRef   string    `json:"user_ref"`
	AgentID   string    `json:"agent_id"`
	Seq       uint64    `json:"seq"`
	Time      time.Time `json:"time"`
	// Calls are its tool calls and memory writes since, and those of the
	// sessions that name it as their parent.
	Calls []Calls `json:"calls"`
}

// Calls counts alike steps.
type Calls struct {
	SessionID string          `json:"session_id"`
	Type      events.Type     `json:"type"`
	Tool      string          `json:"tool,omitempty"`
	Decision  events.Decision `json:"decision"`
	Count     uint64          `json:"count"`
	First     time.Time       `json:"first"`
}
