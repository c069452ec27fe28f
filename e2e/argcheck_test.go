package e2e

import (
	"net/http"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func TestArgumentChecks(t *testing.T) {
	tn := newTenant(t, `
tools:
  path: { effect: read, risk: low, checks: { x: { path: { root: /srv/data } } } }
  shell: { effect: read, risk: low, checks: { x: { shell: { programs: [ls, grep] } } } }
  sql: { effect: read, risk: low, checks: { x: { sql: { tables: [orders] } } } }
  url: { effect: read, risk: low, checks: { x: { url: { hosts: ["*.shop.example"] } } } }
`)
	for kind, c := range map[string]struct{ accepted, refused string }{
		"path":  {"/srv/data/a.txt", "/srv/data/../../etc/hosts"},
		"shell": {"ls | grep a", "ls | grep $(rm a)"},
		"sql":   {"SELECT count(*) FROM orders", "SELECT * FROM orders WHERE id IN (SELECT id FROM users)"},
		"url":   {"https://help.shop.example/a", "https://help.shop.example@evil.test/a"},
	} {
		s := tn.session("li")
		s.attempt(kind, `{"x": "`+c.accepted+`"}`).allowed()
		for _, arguments := range []string{`{"x": "` + c.refused + `"}`, `{}`, `{"x": 7}`, `{"x": "` + c.accepted + `", "X": "` + c.refused + `"}`} {
			s.attempt(kind, arguments).denied(events.CodeInvalidArguments).byRule("checks.x." + kind)
		}
	}
	refused(t, http.StatusBadRequest, tn.admin, api.ApplyPolicy, api.NewPolicy{
		Source: "version: 1\ntools: { run: { effect: read, risk: low, checks: { x: { shell: { programs: [xargs] } } } } }",
	})
}
