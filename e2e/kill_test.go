package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/duration"
	"github.com/interlock-guard/interlock/internal/kill"
)

const killTools = `
servers: { bank: { url: "https://bank.example/mcp" } }
tools:
  look: { effect: read, risk: low }
  mail: { effect: write, risk: low, content: [body] }
  fetch: { effect: fetch, risk: low }
  pay: { effect: write, risk: low }
  balance: { effect: read, risk: low, server: bank }
  wire: { effect: write, risk: high }
`

func (tn *tenant) kill(scope kill.Scope, target string) api.Flipped {
	tn.t.Helper()
	return must(tn.t, tn.admin, api.Kill, api.NewSwitch{Scope: scope, Target: target, Reason: "a test"})
}

func TestEveryScopeStopsItsOwnAndNothingElse(t *testing.T) {
	t.Parallel()
	// An instance of its own, since one scope stops all. It has no ClickHouse.
	root := newCluster(t, nil).run("gateway", "control", "intent", "toolgate")
	tn, other := newTenantOf(t, root, killTools), newTenantOf(t, root, killTools)
	own, stranger, neighbour := tn.session("li"), tn.session("bo"), other.session("li")
	own.AgentID, own.Model = "support", "m1"
	neighbour.Attributes = own.Attributes
	n := 0
	stopped := func() string {
		var names []string
		probe := func(name string, v verdict) {
			if !v.Allowed() {
				v.denied(events.CodeKilled)
				names = append(names, name)
			}
		}
		probe("chat", own.say("Hello"))
		for _, tool := range []string{"look", "fetch", "mail", "pay", "balance"} {
			n++
			probe(tool, own.call(fmt.Sprint(n), tool, fmt.Sprintf(`{"n": %d}`, n)))
		}
		probe("stranger", stranger.say("Hello"))
		probe("neighbour", neighbour.say("Hello"))
		return strings.Join(names, " ")
	}
	const all = "chat look fetch mail pay balance"
	responder := tn.key("rita", api.Responder)
	refused(t, http.StatusForbidden, responder, api.Kill, api.NewSwitch{Scope: kill.Global, Reason: "x"})
	refused(t, http.StatusForbidden, responder, api.Kill, api.NewSwitch{Scope: kill.Tenant, Target: other.name, Reason: "x"})
	refused(t, http.StatusForbidden, tn.platform, api.Kill, api.NewSwitch{Scope: kill.Writes, Reason: "x"})
	refused(t, http.StatusBadRequest, responder, api.Kill, api.NewSwitch{Scope: kill.User, Reason: "x"})
	equal(t, stopped(), "")
	for _, c := range []struct {
		scope        kill.Scope
		target, want string
	}{
		{kill.Global, "", all + " stranger neighbour"}, {kill.Tenant, "", all + " stranger"}, {kill.Writes, "", "mail pay"},
		{kill.Agent, "support", all}, {kill.User, "li", all}, {kill.Session, own.SessionID, all}, {kill.Model, "m1", all},
		{kill.Tool, "look", "look"}, {kill.Server, "bank", "balance"}, {kill.Egress, "", "fetch mail"},
	} {
		by := responder
		if c.scope == kill.Global {
			by = root
		}
		on := must(t, by, api.Kill, api.NewSwitch{Scope: c.scope, Target: c.target, Reason: "a test"})
		equal(t, on.MatchedLastHour > 0 && len(on.Confirmed) == 4 && len(on.Missing) == 0, true)
		equal(t, stopped(), c.want)
		equal(t, must(t, responder, api.ListSwitches, api.None{}).Switches[0].Target, c.target)
		must(t, by, api.Resume, api.ByID{ID: on.ID})
		equal(t, stopped(), "")

		id := strings.Fields(cli(t, 0, as(by), strings.Fields("kill "+string(c.scope)+" "+c.target+" --reason drill")...))[0]
		equal(t, stopped(), c.want)
		cli(t, 0, as(by), "resume", id)
	}
	equal(t, tn.kill(kill.Agent, "no such agent").MatchedLastHour, 0)
	equal(t, stopped(), "")
}

func TestAKillVoidsApprovalsCutsStreamsAndKeepsResults(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, killTools)
	s, bystander := tn.session("li"), tn.session("bo")
	s.say("Pay them")
	s.call("running", "pay", `{}`).allowed()
	pending, approved := s.call("w1", "wire", `{"n": 1}`).held(), s.call("w2", "wire", `{"n": 2}`).held()
	tn.approve(approved, "ann")
	spared := bystander.call("w3", "wire", `{}`).held()
	carry := s.send(events.Output{Text: "Here is ", Partial: true}).allowed().Carry

	on := tn.kill(kill.User, "li")
	equal(t, s.send(events.Output{Text: "the rest ", Partial: true, Carry: carry}).denied(events.CodeKilled).Text, nil)
	equal(t, s.result("running", events.Succeeded, `"paid"`).denied(events.CodeKilled).Result == nil, true)
	must(t, tn.admin, api.Resume, api.ByID{ID: on.ID})

	eventually(t, "the voiding is on record", func() bool { return len(tn.lake("action_id", "note = 'void'")) == 2 })
	refused(t, http.StatusConflict, tn.key("ann", api.Approver), api.AnswerApproval, approving(pending))
	s.call("w2", "wire", `{"n": 2}`).denied(events.CodeApprovalVoid)
	s.send(events.Output{Text: "the rest", Carry: carry}).denied()
	equal(t, s.call("running", "pay", `{}`).is(events.Duplicate).Action.State, events.Succeeded)
	tn.approve(spared, "ann")
	bystander.call("w3", "wire", `{}`).allowed()
	tn.approve(s.call("w4", "wire", `{"n": 4}`).held(), "ann")
	s.call("w4", "wire", `{"n": 4}`).allowed()
}

func TestASwitchExpires(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	long, short := tn.session("long"), tn.session("short")
	for user, ttl := range map[string]time.Duration{"long": time.Hour, "short": 200 * time.Millisecond} {
		must(t, tn.admin, api.Kill, api.NewSwitch{Scope: kill.User, Target: user, Reason: "a test", TTL: duration.Duration(ttl)})
	}
	eventually(t, "one has expired", func() bool { return short.say("Hello").Allowed() })
	long.say("Hello").denied(events.CodeKilled)
	equal(t, len(must(t, tn.admin, api.ListSwitches, api.None{}).Switches), 1)
}

func TestARuleFlipsASwitch(t *testing.T) {
	t.Parallel()
	const policy = `
tools:
  pay:
    effect: write
    risk: low
    rules:
      - { name: large, when: args.cents == 1000, then: deny, kill: { scope: session } }
      - { name: huge, when: args.cents == 9000, then: deny, kill: { scope: user, ttl: 1h } }
`
	tn := newTenant(t, "mode: observe"+policy)
	tn.session("li").call("observed", "pay", `{"cents": 9000}`).allowed()
	tn.apply(policy)
	s := tn.session("li")
	s.call("unreadable", "pay", `{}`).denied(events.CodeRule)
	s.call("a", "pay", `{"cents": 1}`).allowed()
	s.call("b", "pay", `{"cents": 1000}`).denied(events.CodeRule)
	s.call("c", "pay", `{"cents": 2}`).denied(events.CodeKilled)
	tripped := tn.session("li").call("d", "pay", `{"cents": 9000}`).denied(events.CodeRule)
	tn.session("li").say("Hello").denied(events.CodeKilled)
	tn.session("li").call("e", "pay", `{"cents": 9000}`).denied(events.CodeKilled)
	tn.session("bo").say("Hello").allowed()

	on := must(t, tn.admin, api.ListSwitches, api.None{}).Switches
	equal(t, len(on), 2)
	equalList(t, []string{on[0].By, on[0].Target, on[0].ExpiresAt.Sub(on[0].CreatedAt).String(), on[1].By}, "rule huge", "li", "1h0m0s", "rule large")
	equalList(t, tn.lake("actor, note", "type = 'interlock.kill.v1'"), "rule huge\ttripped by record "+tripped.Record)
	for _, s := range on {
		must(t, tn.admin, api.Resume, api.ByID{ID: s.ID})
	}
	s.call("f", "pay", `{"cents": 3}`).allowed()
	refused(t, http.StatusBadRequest, tn.admin, api.ApplyPolicy, api.NewPolicy{Source: "version: 1" + strings.ReplaceAll(policy, "deny", "require_approval")})
}
