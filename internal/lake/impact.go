package lake

import (
	"context"
	"encoding/hex"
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
	w.params["source"], w.params["offset"] = needle.Source, offset
	if needle.Source == "" {
		match = "hasAny(value_digests, {values:Array(String)})"
		w.params["values"], w.params["more"] = needle.ValueDigests, record.MoreValues
		if err := l.one(ctx, "SELECT count() FROM interlock.audit"+w.String()+" AND has(value_digests, {more:String})", w.params, &exposure.Unindexed); err != nil {
			return exposure, err
		}
	}
	var e api.Exposed
	err = l.Each(ctx, `
		SELECT toString(tenant), session_id, min(seq) AS first, min(time) AS at, count() OVER ()
		FROM interlock.audit`+w.String()+` AND `+match+`
		GROUP BY tenant, session_id ORDER BY at DESC, tenant, first LIMIT 100 OFFSET {offset:UInt64}`,
		w.params, []any{&e.Tenant, &e.SessionID, &e.Seq, &e.Time, &exposure.Total}, func() error {
			exposure.Sessions = append(exposure.Sessions, e)
			return nil
		})
	if err != nil {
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
