package dashboards

import "net/url"

var (
	steps    = url.Values{"decision": {"allow", "require_approval", "deny", "duplicate"}}
	refusals = url.Values{"decision": {"deny", "require_approval"}}
)

// top ranks the values of an expression among the counts that meet a condition.
func top(name, where string) string {
	return `
SELECT ` + name + ` AS name, sum(records) AS value
FROM $counts
WHERE ` + where + ` AND name != ''
GROUP BY name ORDER BY value DESC, name LIMIT 8`
}

const (
	isStep    = "decision != ''" // the other records are operators' acts
	isRefusal = "decision IN ('deny', 'require_approval')"
	noRefusal = "Nothing was denied or held."
)

// Overview shows what was decided, and why.
var Overview = Dashboard{ID: "overview", Title: "Overview", Panels: []Panel{
	{
		ID: "totals", Title: "Totals", Kind: Figures,
		About: "Steps that got a verdict.",
		SQL: `
SELECT name, value
FROM (
  SELECT [sumIf(records, ` + isStep + `), sumIf(records, decision = 'deny'),
    sumIf(records, decision = 'require_approval'), sumIf(records, has(findings, 'INJECTION'))] AS sums
  FROM $counts
)
ARRAY JOIN ['Steps', 'Denied', 'Held', 'Injections'] AS name, sums AS value`,
		named: map[string]url.Values{
			"Steps": steps, "Denied": {"decision": {"deny"}}, "Held": {"decision": {"require_approval"}}, "Injections": {"finding": {"INJECTION"}},
		},
	},
	{
		ID: "decisions", Title: "Decisions", Kind: Bars, field: "decision",
		About: "Verdicts over time.", Empty: "No step was judged in this range.",
		SQL: `
SELECT slot, decision AS name, sum(records) AS value
FROM $counts
WHERE ` + isStep + `
GROUP BY slot, name ORDER BY slot, name`,
	},
	{
		ID: "latency", Title: "Latency", Kind: Lines, Unit: "ms", filter: steps,
		About: "The time that steps took to judge, to about 3%.", Empty: "No step was judged in this range.",
		SQL: `
SELECT slot, name, micros / 1000 AS value
FROM (SELECT slot, quantilesBFloat16Merge(0.5, 0.99)(latency_us) AS quantiles FROM $counts GROUP BY slot)
ARRAY JOIN ['p50', 'p99'] AS name, quantiles AS micros
WHERE isFinite(micros) ORDER BY slot, name`,
	},
	{
		ID: "rules", Title: "Refusals by rule", Kind: Ranking, filter: refusals, field: "rule",
		About: "Denied or held, under each of its rules.", Empty: noRefusal,
		SQL: top("arrayJoin(arrayDistinct(rules))", isRefusal),
	},
	{
		ID: "tools", Title: "Refusals by tool", Kind: Ranking, filter: refusals, field: "tool",
		About: "Calls and results denied or held.", Empty: noRefusal,
		SQL: top("tool", isRefusal),
	},
	{
		ID: "agents", Title: "Refusals by agent", Kind: Ranking, filter: refusals, field: "agent",
		About: "Denied or held, where an agent was named.", Empty: noRefusal,
		SQL: top("agent_id", isRefusal),
	},
	{
		ID: "reasons", Title: "Refusals by reason", Kind: Ranking, filter: refusals, field: "reason",
		About: "Denied or held, under each of its reasons.", Empty: noRefusal,
		SQL: top("arrayJoin(arrayDistinct(reasons))", isRefusal),
	},
	{
		ID: "findings", Title: "Injection and data findings", Kind: Ranking, field: "finding",
		About: "Steps with a finding of each type.", Empty: "The detectors found nothing.",
		SQL: top("arrayJoin(findings)", isStep),
	},
	{
		ID: "reviews", Title: "Marked by analysts", Kind: Ranking, filter: url.Values{"type": {"interlock.review.v1"}}, field: "rule",
		About: "Verdicts by their last mark in this range.",
		Empty: "Open a record and mark its verdict, to learn how many are false positives.",
		SQL: `
SELECT name, count() AS value
FROM (SELECT argMax(rules[1], seq) AS name FROM $records WHERE type = 'interlock.review.v1' GROUP BY tenant, target)
GROUP BY name ORDER BY value DESC, name`,
	},
}}

// Usage shows what the agents and the policies did.
var Usage = Dashboard{ID: "usage", Title: "Usage", Panels: []Panel{
	{
		ID: "versions", Title: "Steps by policy version", Kind: Ranking, filter: steps, field: "policy_version",
		About: "Which policy decided.", Empty: "No step was judged in this range.",
		SQL: top("policy_version", isStep),
	},
	{
		ID: "observed", Title: "Let through in observe mode", Kind: Ranking, filter: url.Values{"would_decide": refusals["decision"]}, field: "reason",
		About: "What enforcing would have refused, by reason.", Empty: "No policy in observe mode let a refusal through.",
		SQL: top("arrayJoin(arrayDistinct(reasons))", "would_decide IN ('deny', 'require_approval')"),
	},
	{
		ID: "tokens", Title: "Tokens by model", Kind: Ranking, filter: steps, field: "model",
		About: "In and out, as the platform reported them.", Empty: "No step named a model and its tokens.",
		SQL: `
SELECT model AS name, sum(tokens_in + tokens_out) AS value
FROM $counts
WHERE name != ''
GROUP BY name HAVING value > 0 ORDER BY value DESC, name LIMIT 8`,
	},
}}
