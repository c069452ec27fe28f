package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/services/console"
	"github.com/interlock-guard/interlock/services/control"
	"github.com/interlock-guard/interlock/services/toolgate"
)

// page is one of the console's. In its path, {session}, {document} and {record}
// stand for another one at each run.
type page struct {
	name, path string
	// proof is in every right answer, so that an empty page is not timed.
	proof string
}

var pages = []page{
	{"overview, 5 minutes", "?range=5m", "total-Steps"}, // a small lake has no record in them
	{"overview, 6 hours", "?range=6h", "data-chart"},
	{"overview, 24 hours", "?range=24h", "data-chart"},
	{"overview, 30 days", "?range=30d", "rule-"},
	{"overview of an agent", "?range=30d&agent=agent-1", "data-chart"},
	{"records, 24 hours", "records?range=24h", "<tr id"},
	{"records, 30 days", "records?range=30d", "<tr id"},
	{"records of a rule", "records?range=30d&rule=rule-1", "<tr id"},
	{"records of a session", "records?range=30d&session={session}", "<tr id"},
	{"records, none matching", "records?range=30d&tool=nothing", "No record matches"},
	{"record", "record?id={record}", "Metadata"},
	{"session", "session?id={session}", "Tool call"},
	{"impact", "impact?source={document}", "Sessions reached"},
	{"impact, read by all", "impact?source=" + commonDocument, "Sessions reached"},
	{"approvals", "approvals?", "Outcome unknown"},
	{"kill switches", "switches?", "Flip the switch"},
	{"integrity", "integrity?", "Signing keys"},
	{"policy", "policy?", "model-a"},
}

// timePages loads each page over HTTP, for one tenant and then for all.
func timePages(ctx context.Context, n *node.Node, l *lake.Lake, t traffic) error {
	if err := errors.Join(control.Start(ctx, n), toolgate.Start(ctx, n), console.Start(ctx, n)); err != nil {
		return err
	}
	if err := applyPolicy(ctx, n); err != nil {
		return err
	}
	server := httptest.NewServer(n.HTTP)
	defer server.Close()
	browser := server.Client()
	browser.Jar, _ = cookiejar.New(nil) // it has no way to fail
	if _, err := read(browser.PostForm(server.URL+"/console/signin", url.Values{"key": {n.Config.AdminKey}})); err != nil {
		return err
	}
	for _, scope := range [][2]string{{"one tenant", t.tenant}, {"all tenants", ""}} {
		fmt.Printf("\nThe console's pages, for %s; the target is 300 ms\n", scope[0])
		for _, p := range pages {
			err := timeRuns(ctx, l, t, p.name, func(session int) error {
				meta, _ := t.record(session * len(turn))
				path := strings.NewReplacer("{session}", sessionID(session), "{document}", document(session), "{record}", meta.ID).Replace(p.path)
				html, err := read(browser.Get(server.URL + "/console/" + path + "&tenant=" + scope[1]))
				if err == nil && !strings.Contains(html, p.proof) {
					err = fmt.Errorf("the page lacks %q", p.proof)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func applyPolicy(ctx context.Context, n *node.Node) error {
	source := "version: 1\ntools:\n"
	for _, tool := range tools {
		source += "  " + tool + ": {effect: read, risk: low}\n"
	}
	body, err := json.Marshal(api.NewPolicy{Source: source})
	if err == nil {
		_, err = api.ApplyPolicy.Ask(ctx, n.Bus.Conn, api.Caller{Name: "bench", Role: api.Admin, Instance: true}, nil, body)
	}
	return err
}

func read(response *http.Response, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(response.Status)
	}
	html, err := io.ReadAll(response.Body)
	return string(html), err
}
