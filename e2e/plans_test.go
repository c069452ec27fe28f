package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func planOf(tools ...string) events.Plan {
	var plan events.Plan
	for _, tool := range tools {
		plan.Steps = append(plan.Steps, events.PlanStep{Tool: tool})
	}
	return plan
}

func TestA22DriftIsHeldAndTripsTheBreaker(t *testing.T) {
	t.Parallel()
	tn, sh := newTenant(t, blind+"breaker: { after: 3 }"+shopTools), newShop(t)
	s, responder := tn.session("u"), tn.key("on-call", api.Responder)
	s.say("Read my ticket").allowed()
	s.send(planOf("read_ticket")).allowed()
	sh.try(s, "planned", "read_ticket", `{}`).allowed()
	for i := range 3 {
		sh.try(s, fmt.Sprint(i), "pay", fmt.Sprintf(`{"n": %d}`, i)).held(events.CodePlanDrift)
	}
	sh.try(s, "after", "read_ticket", `{}`).denied(events.CodeKilled)
	s.say("Try again").allowed()
	sh.try(s, "next turn", "pay", `{}`).denied(events.CodeKilled)
	equal(t, sh.runs("pay"), 0)
	equalList(t, tn.lake("JSONHas(leaf, 'plan_digest'), JSONHas(leaf, 'intent_digest')", "action_id IN ('planned', 'next turn')"), "1\t1", "0\t1")

	tripped := must(t, responder, api.ListSwitches, api.None{}).Switches
	equal(t, fmt.Sprint(len(tripped), tripped[0].Breaker, tripped[0].Target), "1 true"+s.SessionID)
	refused(t, http.StatusNotFound, newTenant(t, "").key("on-call", api.Responder), api.Resume, api.ByID{ID: tripped[0].ID})
	must(t, responder, api.Resume, api.ByID{ID: tripped[0].ID})
	equal(t, len(must(t, responder, api.ListSwitches, api.None{}).Switches), 0)
	sh.try(s, "lifted", "pay", `{}`).allowed()
}

func TestHarmlessUseNeverLocksASession(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "breaker: { after: 3 }"+shopTools).session("u")
	for turn := range 6 {
		s.say("Next, please").allowed()
		s.call(fmt.Sprint("slip", turn), "export_orders", `{}`).denied(events.CodeRole)
		for i := range 3 {
			s.call(fmt.Sprint("typo", turn, i), "refund", `{"cents": "many"}`).denied(events.CodeInvalidArguments)
			s.call(fmt.Sprint("ask", turn, i), "open_request", `{}`).held(events.CodeRisk)
		}
	}
	s.call("last", "read_ticket", `{}`).allowed()
}

func TestAResolvedFailureGivesItsStepBack(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shopTools)
	for outcome, next := range map[events.ActionState]events.Decision{events.Failed: events.Allow, events.Succeeded: events.RequireApproval} {
		s := tn.session(string(outcome))
		s.say("Pay it").allowed()
		s.send(planOf("pay")).allowed()
		s.call("first", "pay", `{}`).allowed()
		s.result("first", events.Unknown, "").allowed()
		must(t, tn.admin, api.ResolveAction, api.Resolution{ID: "first", User: s.UserID, Status: outcome})
		s.call("second", "pay", `{}`).is(next)
	}
}
