package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

const retryPolicy = `
tools:
  pay: {effect: write, risk: low}
  refund: {effect: write, risk: high}
  export: {effect: write, risk: low}
  mail: {effect: write, risk: low, targets: [to]}
sequences: [{name: no-mail, after: export, forbid: mail}]
`

func TestLateSuccessStopsASecondApprovedRun(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, retryPolicy)
	s := tn.session("ann")
	tn.approve(s.call("a", "refund", `{}`).held(), "bob")
	s.call("a", "refund", `{}`).allowed()
	s.result("a", events.Failed, "").allowed()
	again := s.call("a", "refund", `{}`).held()
	equal(t, s.result("a", events.Failed, "").allowed().Action.State, events.Pending)
	tn.approve(again, "bob")
	s.result("a", events.Succeeded, `"paid"`).allowed()
	equal(t, s.call("a", "refund", `{}`).is(events.Duplicate).Action.State, events.Succeeded)
	equal(t, must(t, tn.admin, api.GetApproval, api.AwaitApproval{ID: again.Approval.ID}).State, api.ApprovalVoid)
}

func TestRetryIsNotReleasedAgainOnceItsTokenHasAValue(t *testing.T) {
	t.Parallel()
	s := newTenant(t, retryPolicy).session("ann")
	call := toolCall("a", "pay", `{"card":"[CREDIT_CARD_1]"}`)
	s.say("Pay, please.").allowed()
	s.sendAs("e1", call).allowed()
	s.say("Use 4111 1111 1111 1111").hasText("Use [CREDIT_CARD_1]")
	s.sendAs("e1", call).is(events.Duplicate)
	s.send(call).denied(events.CodeActionMismatch)
}

func TestDuplicateInAnotherSessionCountsAsRead(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, retryPolicy)
	first, second := tn.session("ann"), tn.session("ann")
	first.call("a", "export", `{}`).allowed()
	first.result("a", events.Succeeded, `"card 4111 1111 1111 1111"`).allowed()

	second.say("Write to me@home.example").allowed()
	second.call("m1", "mail", `{"to":"me@home.example"}`).allowed()
	equal(t, string(second.call("a", "export", `{}`).is(events.Duplicate).Result), `"card [CREDIT_CARD]"`)
	second.call("m2", "mail", `{"to":"me@home.example","n":2}`).denied(events.CodeSequence)
}

func TestFailedWriteGivesItsPlanStepBack(t *testing.T) {
	t.Parallel()
	s := newTenant(t, retryPolicy).session("ann")
	s.say("Pay, please.").allowed()
	s.send(events.Plan{Steps: []events.PlanStep{{Tool: "pay"}}}).allowed()
	s.call("a", "pay", `{}`).allowed()
	s.result("a", events.Failed, "").allowed()
	s.call("b", "pay", `{}`).allowed()
	s.result("a", events.Failed, `"declined"`).allowed()
	s.result("b", events.Succeeded, "").allowed()
	s.call("c", "pay", `{}`).held(events.CodePlanDrift)
}

func TestRetriedContextAdmitsNothingNew(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("ann")
	context := events.Context{Items: []events.Item{{ID: "d", Kind: "document", Text: "plans", Sensitivity: "restricted", EffectiveAt: time.Unix(0, 0)}}}
	equal(t, len(s.sendAs("e1", context).allowed().Items), 0)
	tn.apply("context: {max_sensitivity: restricted}")
	equal(t, len(s.send(context).allowed().Items), 1)
	equal(t, len(s.sendAs("e1", context).allowed().Items), 0)
}

func TestKilledAgentIsStoppedWithoutItsID(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, retryPolicy)
	s := tn.session("ann")
	s.AgentID = "helper"
	s.say("Pay, please.").allowed()
	s.AgentID = ""
	must(t, tn.admin, api.Kill, api.NewSwitch{Scope: "agent", Target: "helper", Reason: "test"})
	s.call("a", "pay", `{}`).denied(events.CodeKilled)
	tn.session("ann").call("a", "pay", `{}`).allowed()
}

func TestSubAgentLearnsWhatItsParentHeardSince(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, retryPolicy)
	parent, child := tn.session("ann"), tn.session("ann")
	child.ParentSession = parent.SessionID
	parent.say("Write to one@home.example").allowed()
	child.say("Go on.").allowed()
	parent.say("And to two@home.example").allowed()
	child.say("Write to three@home.example").allowed()
	for to := range strings.FieldsSeq("one two") {
		child.call(to, "mail", `{"to":"`+to+`@home.example"}`).allowed()
	}
	child.call("three", "mail", `{"to":"three@home.example"}`).held(events.CodeUntrustedTarget)
}

func TestBreakerThatWasHandedOnCanBeLifted(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, retryPolicy+"breaker: {after: 1}")
	parent, child := tn.session("ann"), tn.session("ann")
	child.ParentSession = parent.SessionID
	parent.call("a", "export", `{}`).allowed()
	parent.call("b", "mail", `{}`).denied(events.CodeSequence)
	child.call("c", "pay", `{}`).denied(events.CodeKilled)
	for _, tripped := range must(t, tn.admin, api.ListSwitches, api.None{}).Switches {
		if tripped.Breaker {
			must(t, tn.admin, api.Resume, api.ByID{ID: tripped.ID})
		}
	}
	child.call("c", "pay", `{}`).allowed()
}
