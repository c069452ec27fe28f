package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/mcpguard"
)

// route is one method and path.
type route struct {
	api.Spec
	method, path string
	// who may call it, in words.
	who string
}

// edges are the routes that a process serves itself, and so are not in [api.Specs].
var edges = []route{
	{who: "platform", Spec: api.Spec{Pattern: eventsPattern, Summary: "Ask for the verdict on a step", Response: reflect.TypeFor[events.Envelope[events.Verdict]]()}},
	{who: "agent, platform", Spec: api.Spec{Pattern: "POST /v1/chat/completions", Summary: "OpenAI's chat completions, guarded"}},
	{who: "agent, platform", Spec: api.Spec{Pattern: "GET /v1/models", Summary: "The chat upstream's models"}},
	{who: "agent", Spec: api.Spec{Pattern: "POST /mcp/{server}", Summary: "MCP's Streamable HTTP, for a server that the policy names"}},
	{who: "agent", Spec: api.Spec{Pattern: "GET /mcp/{server}", Summary: "The stream of MCP's notices, for a client of an older revision"}},
	{who: "agent", Spec: api.Spec{Pattern: "DELETE /mcp/{server}", Summary: "End such a client's MCP session"}},
	relayed(mcpguard.OfferRoute.Spec, "which tools to show"),
	relayed(mcpguard.CallRoute.Spec, "the verdict on a call"),
	relayed(mcpguard.ReportRoute.Spec, "the verdict on a result"),
	relayed(mcpguard.ReadRoute.Spec, "the verdict on a resource or a prompt"),
	{who: anyone, Spec: api.Spec{Pattern: "GET /.well-known/oauth-protected-resource/mcp/{server}", Summary: "Where an MCP client gets a token, when OIDC is set up"}},
	{who: anyone, Spec: api.Spec{Pattern: "GET /healthz", Summary: "The process is running"}},
	{who: anyone, Spec: api.Spec{Pattern: "GET /readyz", Summary: "The process can serve"}},
	{who: anyone, Spec: api.Spec{Pattern: "GET /metrics", Summary: "Prometheus metrics"}},
}

// relayed lists a route without its bodies, which may change with any release.
func relayed(spec api.Spec, asks string) route {
	return route{who: "agent", Spec: api.Spec{Pattern: spec.Pattern, Summary: "Only for `interlock mcp` of the same release: " + asks}}
}

const (
	eventsPattern = "POST /v1/events"
	anyone        = "anyone"
)

func routes() []route {
	all := slices.Clone(edges)
	for _, spec := range api.Specs() {
		var who []string
		for _, role := range append(slices.Clone(spec.Roles), api.Admin) {
			who = append(who, string(role))
		}
		if spec.InstanceOnly {
			who = []string{"the instance's admin"}
		}
		all = append(all, route{Spec: spec, who: strings.Join(who, ", ")})
	}
	for i := range all {
		all[i].method, all[i].path, _ = strings.Cut(all[i].Pattern, " ")
	}
	slices.SortFunc(all, func(a, b route) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.method, b.method)) })
	return all
}

func routesPage() []byte {
	page := []byte(`# HTTP API

<!-- Written by: go run ./scripts/reference -->

Send a key as ` + "`Authorization: Bearer KEY`" + `. Every key acts only inside its tenant, but the instance's admin's, which
names one with ` + "`?tenant=`" + ` or else acts in all. An error is an RFC 9457 problem. ` + "`schemas/openapi.json`" + ` has each
route's parameters and answer.

| Route | Keys | Does |
| --- | --- | --- |
`)
	for _, r := range routes() {
		page = fmt.Appendf(page, "| `%s` | %s | %s |\n", r.Pattern, r.who, r.Summary)
	}
	return page
}
