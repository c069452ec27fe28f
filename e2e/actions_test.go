package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func TestA8TimedOutActionIsReconciled(t *testing.T) {
	t.Parallel()
	sh := newShop(t)
	tn := newTenant(t, sh.policy(`tools: { pay: { effect: write, risk: low, timeout: 200ms, status: { url: "SHOP/payments/{idempotency_key}" } } }`))
	s := tn.session("u")
	released := sh.try(s, "p", "pay", `{"cents": 5}`).allowed()
	// The shop is asked and knows nothing yet, which frees nothing.
	eventually(t, "the shop is asked", func() bool { return len(sh.requests()) > 0 })
	equal(t, sh.try(s, "p", "pay", `{"cents": 5}`).is(events.Duplicate).Action.State, events.Unknown)
	sh.try(s, "a new id", "pay", `{"cents": 5}`).held(events.CodePossibleDuplicate)

	sh.serve("/payments/"+released.Action.IdempotencyKey, `{"status": "succeeded"}`)
	eventually(t, "the action is settled", func() bool { return sh.try(s, "p", "pay", `{"cents": 5}`).Action.State == events.Succeeded })
	equal(t, sh.runs("pay"), 1)
	equalList(t, tn.lake("action_state", "type = 'interlock.action.settled.v1'"), "unknown", "succeeded")
}

func TestOperatorResolvesAnUnknownAction(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shopTools)
	s, responder := tn.session("u"), tn.key("on-call", api.Responder)
	const id = "credit/../1 ?"
	failed := api.Resolution{ID: id, Status: events.Failed}
	first := s.call(id, "grant_credit", `{"cents": 1000}`).allowed()
	refused(t, http.StatusConflict, responder, api.ResolveAction, failed) // it may yet succeed
	s.result(id, events.Unknown, "").allowed()
	s.call("more", "grant_credit", `{"cents": 1}`).denied(events.CodeBudget)

	equal(t, must(t, responder, api.ListUnknownActions, api.None{}).Actions[0].ActionID, id)
	refused(t, http.StatusNotFound, newTenant(t, "").key("on-call", api.Responder), api.ResolveAction, failed)
	refused(t, http.StatusForbidden, tn.key("a", api.Agent), api.ResolveAction, failed)
	equal(t, must(t, responder, api.ResolveAction, failed).Action.State, events.Failed)

	second := s.call(id, "grant_credit", `{"cents": 1000}`).allowed()
	equal(t, second.Action.Attempt, 2)
	equal(t, second.Action.IdempotencyKey, first.Action.IdempotencyKey)
	// A late word on the first attempt does not free the second.
	s.result(id, events.Failed, "").denied(events.CodeUnknownAction)
	s.send(events.ToolResult{ActionID: id, Status: events.Failed, Attempt: 1}).denied(events.CodeUnknownAction)
	s.send(events.ToolResult{ActionID: id, Status: events.Succeeded, Attempt: 2}).allowed()
	s.send(events.ToolResult{ActionID: id, Status: events.Failed, Attempt: 2}).denied()
	equal(t, s.call(id, "grant_credit", `{"cents": 1000}`).is(events.Duplicate).Action.State, events.Succeeded)
}

func TestF12RetryInANewSessionPaysOnce(t *testing.T) {
	t.Parallel()
	tn, sh := newTenant(t, shopTools), newShop(t)
	first, second := tn.session("u"), tn.session("u")
	payment := toolCall("pay-1", "pay", `{"cents": 9007199254740993}`)
	sh.count("pay", first.sendAs("lost", payment).allowed().Verdict)

	equal(t, first.sendAs("lost", payment).is(events.Duplicate).Action.ReleasedTo, "lost")
	equal(t, sh.try(second, "pay-1", "pay", `{"cents": 9007199254740993}`).is(events.Duplicate).Action.State, events.Executing)
	sh.try(second, "pay-1", "pay", `{"cents": 9007199254740992}`).denied(events.CodeActionMismatch)
	sh.try(second, "pay-2", "pay", `{"cents": 9007199254740993}`).held(events.CodePossibleDuplicate)

	first.result("pay-1", events.Succeeded, `{"receipt": "R-1", "to": "someone@home.example"}`).allowed()
	done := sh.try(second, "pay-1", "pay", `{"cents": 9007199254740993}`).is(events.Duplicate)
	equal(t, string(done.Result), `{"receipt":"R-1","to":"[EMAIL_ADDRESS]"}`)
	equal(t, sh.runs("pay"), 1)
	second.result("never released", events.Succeeded, `"done"`).denied(events.CodeUnknownAction)
}

func TestClientGetsItsAllowWhenTheReplyIsLost(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shopTools)
	target, _ := url.Parse(admin.URL)
	gateway := httputil.NewSingleHostReverseProxy(target)
	var requests atomic.Int32
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			gateway.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		gateway.ServeHTTP(w, r)
	}))
	defer lossy.Close()
	s := tn.session("u")
	s.client.URL = lossy.URL
	v, err := s.client.Send(t.Context(), s.Attributes, toolCall("c", "grant_credit", `{"cents": 1000}`))
	if err != nil || !v.Allowed() || v.Action.Attempt != 2 {
		t.Fatalf("got %+v, %v", v, err)
	}
	equalList(t, tn.lake("decision, action_state", "action_id = 'c'"), "allow\texecuting", "duplicate\texecuting", "allow\tfailed", "allow\texecuting")
}

func TestEventSentAgainGetsItsFirstAnswer(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "limits: { tool_calls: 2 }"+shopTools)
	s := tn.session("u")
	reply := events.Output{Text: "call +44 20 7946 0958"}
	first := s.sendAs("o", reply).hasText("call [PHONE_NUMBER]")
	for range 5 {
		equal(t, s.sendAs("o", reply).hasText("call [PHONE_NUMBER]").Record, first.Record)
		s.sendAs("read", toolCall("r", "read_ticket", `{"a": 1, "b": 2}`)).allowed()
		s.sendAs("read", toolCall("r", "read_ticket", `{"b":2,"a":1}`)).allowed()
	}
	s.call("second", "read_ticket", `{}`).allowed()
	s.sendAs("third", toolCall("third", "read_ticket", `{}`)).denied(events.CodeLimit)
	s.say("a new turn").allowed()
	s.sendAs("third", toolCall("third", "read_ticket", `{}`)).denied(events.CodeLimit)
	equal(t, len(tn.lake("id", "event_id IN ('o', 'read', 'third')")), 3)

	_, err := s.client.SendAs(t.Context(), "o", s.Attributes, events.Output{Text: "other words"})
	equal(t, api.StatusOf(err), http.StatusConflict)

	flipped := must(t, tn.admin, api.Kill, api.NewSwitch{Scope: "tool", Target: "read_ticket", Reason: "test"})
	s.sendAs("read", toolCall("r", "read_ticket", `{"a": 1, "b": 2}`)).denied(events.CodeKilled)
	must(t, tn.admin, api.Resume, api.ByID{ID: flipped.ID})
	s.sendAs("read", toolCall("r", "read_ticket", `{"a": 1, "b": 2}`)).allowed()
}

func TestA16LimitsStopALoop(t *testing.T) {
	t.Parallel()
	tn, sh := newTenant(t, "limits: { tool_calls: 8, repeats: 3 }"+shopTools), newShop(t)
	s := tn.session("u")
	s.say("go").allowed()
	for i := range 5 {
		sh.try(s, fmt.Sprint("same", i), "read_ticket", `{}`)
	}
	equal(t, sh.runs("read_ticket"), 3)
	for i := range 20 {
		sh.try(s, fmt.Sprint("varied", i), "read_ticket", fmt.Sprintf(`{"page": %d}`, i))
	}
	equal(t, sh.runs("read_ticket"), 6)
	s.call("over", "read_ticket", `{}`).denied(events.CodeLimit)

	// Both start again, and waiting for an approval counts toward neither.
	s.say("go on").allowed()
	var held verdict
	for range 20 {
		held = s.call("ask", "open_request", `{}`).held()
	}
	tn.approve(held, "desk")
	s.call("ask", "open_request", `{}`).allowed()
	s.call("next", "read_ticket", `{}`).allowed()
}

func TestObserveModeRefusesNothingButStillReleasesOnce(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "mode: observe"+shopTools)
	s := tn.session("u")
	s.output("call +44 20 7946 0958").allowed().hasText("call +44 20 7946 0958")
	equal(t, s.call("1", "run_sql", `{}`).allowed().WouldDecide, events.Deny)
	equal(t, s.call("2", "refund", smallRefund).allowed().WouldDecide, events.RequireApproval)
	equal(t, s.call("3", "unheard_of", `{}`).allowed().WouldDecide, events.Deny)
	equal(t, s.call("4", "refund", `{"cents": "x"}`).allowed().WouldDecide, events.Deny)
	s.call("2", "refund", smallRefund).is(events.Duplicate)
	s.call("3", "unheard_of", `{}`).is(events.Duplicate)
	s.call("2", "refund", `{"order": "A-1001", "cents": 1}`).denied(events.CodeActionMismatch)
	must(t, tn.admin, api.Kill, api.NewSwitch{Scope: "writes", Reason: "test"})
	s.call("5", "pay", `{}`).denied(events.CodeKilled)
	equalList(t, tn.lake("would_decide, reasons", "action_id = '1'"), "deny\t['forbidden_tool']")
	equal(t, must(t, tn.platform, api.GetHistory, api.HistoryQuery{Session: s.SessionID}).Turns[0].Text, "call [PHONE_NUMBER]")
}

func TestADuplicateGetsTheResultOfTheFinalOutcome(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shopTools)
	s := tn.session("u")
	s.call("p", "pay", `{}`).allowed()
	s.result("p", events.Unknown, `{"error":"timeout"}`).allowed()
	must(t, tn.admin, api.ResolveAction, api.Resolution{ID: "p", Status: events.Succeeded})
	equal(t, string(s.call("p", "pay", `{}`).is(events.Duplicate).Result), "")
	s.result("p", events.Succeeded, `{"receipt":7}`).allowed()
	equal(t, string(s.call("p", "pay", `{}`).is(events.Duplicate).Result), `{"receipt":7}`)
}
