package console

import (
	"cmp"
	"net/url"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

type policies struct {
	Scope     scope
	Revisions []api.Revision
	Tools     []toolUse
	Unused    int
	Panels    []panel
	// Reads means that the person may ask for a policy's Text.
	Reads bool
	Text  api.PolicyText
}

// toolUse is a right, and its calls by decision.
type toolUse struct {
	api.Tool
	Calls []figure
	// Unused means that the policy grants it, and no call was allowed.
	Unused bool
}

var policyPage = page[policies]{"policy", "policy", "Policy", func(v *visit) (p policies, err error) {
	if p.Scope, err = v.scope("policy", "30d", panelFields); err != nil {
		return p, err
	}
	var asking errgroup.Group
	asking.Go(func() (err error) {
		p.Panels, err = p.Scope.panels(dashboards.Usage.Panels...)
		return err
	})
	asking.Go(p.loadTools)
	asking.Go(func() error {
		list, err := ask(v, api.ListPolicies, api.None{})
		slices.SortFunc(list.Revisions, func(a, b api.Revision) int { return b.AppliedAt.Compare(a.AppliedAt) })
		p.Revisions, p.Reads = list.Revisions, v.may(api.GetPolicy.Spec)
		if version := v.query.Get("version"); version != "" {
			p.Text, v.Failure = ask(v, api.GetPolicy, api.ByVersion{Version: version})
		}
		return err
	})
	err = asking.Wait()
	return p, err
}}

func (p *policies) loadTools() error {
	v, isCall := p.Scope.V, []string{string(events.TypeToolCall)}
	granted, toolsErr := ask(v, api.ListTools, api.None{})
	counts, err := askWith(v, api.Count, p.Scope.params(), api.CountRequest{
		RecordFilter: api.RecordFilter{Type: isCall}, By: []string{"tool", "decision"}, Limit: 10_000,
	})
	calls := map[[2]string]uint64{}
	for _, g := range counts.Groups {
		calls[[2]string(g.Keys)] = g.Records
	}
	for _, t := range granted.Tools {
		if only := p.Scope.filter["tool"]; only != nil && !slices.Contains(only, t.Name) {
			continue
		}
		use := toolUse{Tool: t, Unused: calls[[2]string{t.Name, "allow"}] == 0 && t.Risk != "forbidden" && !counts.More}
		for _, decision := range []string{"allow", "require_approval", "deny"} {
			use.Calls = append(use.Calls, figure{
				Name: decision, Value: whole(float64(calls[[2]string{t.Name, decision}])),
				Link: p.Scope.rows(url.Values{"type": isCall, "tool": {t.Name}, "decision": {decision}}),
			})
		}
		if p.Tools = append(p.Tools, use); use.Unused {
			p.Unused++
		}
	}
	return cmp.Or(toolsErr, err)
}
