package lake

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/record"
)

// Needle is what to look for: a source by its id or digest, or else a value by
// its digests under the key of each tenant in scope.
type Needle struct {
	Source       string
	ValueDigests []string
}

// Impact finds the sessions that a needle reached, and what they did next.
func (l *Lake) Impact(ctx context.Context, scope Scope, needle Needle, from time.Time, offset int) (api.Exposure, error) {
	var exposure api.Exposure
	w, err := scope.where(api.RecordFilter{From: from})
	if err != nil {
		return exposure, err
	}
	match := "has(sources, {source:String})"
	if _, err := hex.DecodeString(needle.Source); err == nil {
		match = "(" + match + " OR has(source_digests, {source:String}))"
	}
	w.params["source"] = needle.Source
	if needle.Source == "" {
		match = "hasAny(value_digests, {values:Array(String)})"
		w.params["values"], w.params["more"] = needle.ValueDigests, record.MoreValues
		if err := l.one(ctx, "SELECT count() FROM interlock.audit"+w.String()+" AND has(value_digests, {more:String})", w.params, &exposure.Unindexed); err != nil {
			return exposure, err
		}
	}
	w.and(match)
	if exposure.Sessions, exposure.Total, err = l.reached(ctx, w, offset); err != nil {
		return exposure, err
	}
	byTenant := map[string]map[string]*api.Exposed{}
	for i, e := range exposure.Sessions {
		if byTenant[e.Tenant] == nil {
			byTenant[e.Tenant] = map[string]*api.Exposed{}
		}
		byTenant[e.Tenant][e.SessionID] = &exposure.Sessions[i]
	}
	for tenant, sessions := range byTenant {
		if err := l.addCalls(ctx, tenant, sessions); err != nil {
			return exposure, err
		}
	}
	return exposure, nil
}

const (
	impactPage = 100
	// manyRows is how many are grouped by their sessions' names in a few milliseconds.
	manyRows = 10_000
	// sessionHash is cheaper to group by. Sessions that share one are all listed,
	// but counted as one.
	sessionHash = "cityHash64(tenant, session_id)"
)

// reached returns a page of the sessions of some rows, the latest first, and how
// many there are in all.
func (l *Lake) reached(ctx context.Context, w *where, offset int) ([]api.Exposed, uint64, error) {
	sessions, rows, err := l.sessionsOf(ctx, w, fmt.Sprint(" LIMIT ", manyRows))
	if err != nil || rows < manyRows {
		page := sessions[min(offset, len(sessions)):]
		return page[:min(len(page), impactPage)], uint64(len(sessions)), err
	}

	var (
		hashes      []uint64
		hash, total uint64
		earliest    time.Time
	)
	sql := fmt.Sprintf("SELECT %s AS hash, min(time) AS at, count() OVER () FROM interlock.audit%s GROUP BY hash ORDER BY at DESC, hash LIMIT %d OFFSET %d",
		sessionHash, w, impactPage, offset)
	err = l.Each(ctx, sql, w.params, []any{&hash, &earliest, &total}, func() error {
		hashes = append(hashes, hash)
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	if len(hashes) == 0 { // past the end, where no row tells the total
		err = l.one(ctx, "SELECT uniqExact("+sessionHash+") FROM interlock.audit"+w.String(), w.params, &total)
		return nil, total, err
	}
	w.bound("earliest", ">=", earliest)
	w.and(sessionHash + " IN {hashes:Array(UInt64)}")
	w.params["hashes"] = hashes
	sessions, _, err = l.sessionsOf(ctx, w, "")
	return sessions, total, err
}

// sessionsOf returns the sessions of some rows, each with its first, the latest
// first. It also counts the rows.
func (l *Lake) sessionsOf(ctx context.Context, w *where, limit string) (sessions []api.Exposed, rows uint64, err error) {
	var e api.Exposed
	var own uint64
	err = l.Each(ctx, `
		SELECT toString(tenant), session_id, min(seq) AS first, min(time) AS at, count()
		FROM (SELECT tenant, session_id, seq, time FROM interlock.audit`+w.String()+limit+`)
		GROUP BY tenant, session_id ORDER BY at DESC, tenant, first`,
		w.params, []any{&e.Tenant, &e.SessionID, &e.Seq, &e.Time, &own}, func() error {
			sessions, rows = append(sessions, e), rows+own
			return nil
		})
	return sessions, rows, err
}

// addCalls fills in who was behind each session, and its calls since its seq.
func (l *Lake) addCalls(ctx context.Context, tenant string, sessions map[string]*api.Exposed) error {
	// In hex, ids of any spelling fit the limit of a parameter.
	var ids []string
	var firsts []uint64
	for id, e := range sessions {
		ids, firsts = append(ids, hex.EncodeToString([]byte(id))), append(firsts, e.Seq)
	}
	// A union, because one condition on both columns would use neither's index.
	// Nor would IN, with a list that is computed.
	stepsBy := func(column string) string {
		return "SELECT " + column + " AS exposed, session_id, seq, time, type, tool, decision, user_ref, agent_id FROM interlock.audit" +
			" WHERE tenant = {tenant:String} AND seq >= arrayMin(firsts) AND has(ids, " + column + ")"
	}
	var (
		exposed, kind, decision, user, agent string
		acts, opens                          bool
		calls                                api.Calls
	)
	return l.Each(ctx, `
		WITH arrayMap(x -> unhex(x), {ids:Array(String)}) AS ids, {firsts:Array(UInt64)} AS firsts,
			transform(exposed, ids, firsts, toUInt64(0)) AS first, seq = first AS opens, type IN {kinds:Array(String)} AS acts
		SELECT exposed, session_id, toString(type), toString(tool), toString(decision), count(), min(time),
			toBool(max(acts)), toBool(max(opens)), anyIf(user_ref, opens), anyIf(toString(agent_id), opens)
		FROM (`+stepsBy("session_id")+` UNION ALL `+stepsBy("parent_session")+` AND parent_session != session_id)
		WHERE seq >= first AND (acts OR opens)
		GROUP BY exposed, session_id, type, tool, decision ORDER BY min(seq)`,
		Params{"tenant": tenant, "ids": ids, "firsts": firsts, "kinds": []string{string(events.TypeToolCall), string(events.TypeMemoryWrite)}},
		[]any{&exposed, &calls.SessionID, &kind, &calls.Tool, &decision, &calls.Count, &calls.First, &acts, &opens, &user, &agent}, func() error {
			e := sessions[exposed]
			if opens {
				e.UserRef, e.AgentID = user, agent
			}
			if acts {
				calls.Type, calls.Decision = events.Type(kind), events.Decision(decision)
				e.Calls = append(e.Calls, calls)
			}
			return nil
		})
}
