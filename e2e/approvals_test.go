package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

func approving(v verdict) api.Answer { return api.Answer{ID: v.Approval.ID, Decision: "approve"} }

func TestA6F11ApprovalCoversExactlyWhatRuns(t *testing.T) {
	t.Parallel()
	tn, sh := newTenant(t, shopTools), newShop(t)
	s := tn.session("u")
	s.say("Refund A-1001").allowed()
	held := sh.try(s, "r", "refund", smallRefund).held(events.CodeRisk)
	equal(t, held.Approval.Summary, `refund (cents: 4200, order: "A-1001"). This cannot be undone.`)

	approver := tn.key("desk", api.Approver)
	shown := must(t, approver, api.ListApprovals, api.None{}).Approvals[0]
	equalList(t, []string{shown.ID, shown.User, string(shown.Arguments), shown.Targets["order"]}, held.Approval.ID, "u", `{"order":"A-1001","cents":4200}`, "A-1001")
	if shown.Reversible || !shown.Origins[0].Trusted {
		t.Fatalf("the approver is shown %+v", shown)
	}
	equal(t, must(t, approver, api.AnswerApproval, approving(held)).State, api.ApprovalApproved)

	sh.try(s, "r", "refund", `{"order": "A-1001", "cents": 4201}`).denied(events.CodeActionMismatch)
	sh.try(s, "r", "pay", smallRefund).denied(events.CodeActionMismatch)
	if again := sh.try(s, "another", "refund", smallRefund).held(); again.Approval.ID == held.Approval.ID {
		t.Fatal("a new action got the old approval")
	}
	sh.try(tn.session("another user"), "r", "refund", smallRefund).held()
	equal(t, sh.runs("refund"), 0)

	released := sh.try(s, "r", "refund", `{"cents": 42.0e2, "order": "A-1001"}`).allowed()
	contains(t, string(released.Arguments), "A-1001")
	sh.try(s, "r", "refund", smallRefund).is(events.Duplicate)
	equal(t, sh.runs("refund"), 1)
	equalList(t, tn.lake("approver, uniqExact(args_digest) OVER ()", "decision = 'allow' AND tool = 'refund'"), "desk\t1")

	// The approval was used, so a second attempt needs another.
	s.result("r", events.Failed, "").allowed()
	if again := sh.try(s, "r", "refund", smallRefund).held(); again.Approval.ID == held.Approval.ID {
		t.Fatal("the approval was offered again")
	}
}

func TestA7ChangedResourceVoidsTheApproval(t *testing.T) {
	t.Parallel()
	sh := newShop(t)
	tn := newTenant(t, sh.policy(lookupPolicy))
	s := tn.session("u")
	for _, order := range []struct {
		id, before, after string
		void              bool
	}{
		{"same", `"version": 1, "seen": 1`, `"version": 1, "seen": 2`, false},
		{"changed", `"version": 9007199254740992`, `"version": 9007199254740993`, true},
		{"unversioned", `"total": 1`, `"total": 2`, true},
	} {
		arguments := `{"order": "` + order.id + `"}`
		sh.serve("/orders/"+order.id, `{"owner": "u", `+order.before+`}`)
		tn.approve(sh.try(s, order.id, "refund", arguments).held(), "desk")
		sh.serve("/orders/"+order.id, `{"owner": "u", `+order.after+`}`)
		if v := sh.try(s, order.id, "refund", arguments); order.void {
			v.denied(events.CodeApprovalVoid)
			sh.serve("/orders/"+order.id, `{"owner": "u", `+order.before+`}`)
			sh.try(s, order.id, "refund", arguments).denied(events.CodeApprovalVoid)
		}
	}
	equal(t, sh.runs("refund"), 1)
}

func TestPolicyIsCheckedAgainAtRelease(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shopTools)
	s := tn.session("u")
	tn.approve(s.call("r", "refund", smallRefund).held(), "desk")
	tn.apply(strings.Replace(shopTools, "50000", "100", 1))
	s.call("r", "refund", smallRefund).denied(events.CodeRule)
	// A reason that the approver was not told needs a new approval.
	tn.apply(strings.Replace(shopTools, "50000, then: deny", "100, then: require_approval", 1))
	tn.approve(s.call("r", "refund", smallRefund).held(events.CodeRule), "desk")
	s.call("r", "refund", smallRefund).allowed()
}

func TestF10UnansweredApprovalExpires(t *testing.T) {
	t.Parallel()
	tn, sh := newTenant(t, "approvals: { ttl: 300ms }"+shopTools), newShop(t)
	s, approver := tn.session("u"), tn.key("desk", api.Approver)
	held := sh.try(s, "r", "refund", smallRefund).held()
	given, err := s.client.Await(t.Context(), held.Approval.ID)
	if given || err != nil {
		t.Fatalf("got %v, %v", given, err)
	}
	refused(t, http.StatusConflict, approver, api.AnswerApproval, approving(held))
	eventually(t, "the expiry is on record", func() bool { return len(tn.lake("id", "note = 'expired'")) == 1 })
	sh.try(s, "r", "refund", smallRefund).denied(events.CodeApprovalExpired)
	equal(t, len(must(t, approver, api.ListApprovals, api.None{}).Approvals)+sh.runs("refund"), 0)
}

func TestWhoMayAnswer(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "tools: { wire: { effect: write, risk: high, approvers: 2 }, ask: { effect: write, risk: medium } }")
	s := tn.session("requester")
	held := s.call("w", "wire", `{}`).held()
	equal(t, held.Approval.Needed, 2)
	boundTo := func(name, user string) api.Client {
		return api.Client{URL: admin.URL, Key: must(t, tn.admin, api.CreateKey, api.NewKey{Name: name, Role: api.Approver, User: user}).Secret}
	}
	for _, forbidden := range []api.Client{tn.key("Requester", api.Approver), boundTo("alias", "requester"), tn.key("a", api.Agent), tn.key("b", api.Analyst)} {
		refused(t, http.StatusForbidden, forbidden, api.AnswerApproval, approving(held))
	}
	refused(t, http.StatusForbidden, tn.platform, api.AnswerApproval, api.Answer{ID: held.Approval.ID, Decision: "approve", User: "requester"})
	stranger := newTenant(t, "").key("desk", api.Approver)
	refused(t, http.StatusNotFound, stranger, api.AnswerApproval, approving(held))
	equal(t, len(must(t, stranger, api.ListApprovals, api.None{}).Approvals), 0)

	// One person counts once, with however many keys.
	for _, same := range []api.Client{boundTo("first", "p1"), tn.key("first", api.Approver), boundTo("first's laptop", "p1")} {
		equalList(t, must(t, same, api.AnswerApproval, approving(held)).Approvers, "first")
	}
	s.call("w", "wire", `{}`).held()
	tn.approve(held, "second")
	s.call("w", "wire", `{}`).allowed()

	asked := s.call("a", "ask", `{}`).held()
	equal(t, asked.Approval.By, events.ByUser)
	equal(t, api.StatusOf(s.client.Confirm(t.Context(), asked.Approval.ID, "someone else", true)), http.StatusForbidden)
	equal(t, s.client.Confirm(t.Context(), asked.Approval.ID, "requester", false), nil)
	refused(t, http.StatusConflict, boundTo("late", ""), api.AnswerApproval, approving(asked))
	s.call("a", "ask", `{}`).denied(events.CodeApprovalRejected)
}

func TestLongPollAndSignedWebhook(t *testing.T) {
	t.Parallel()
	notices := make(chan string, 10)
	var calls atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 1 {
			w.WriteHeader(http.StatusBadGateway) // it must be tried again
			return
		}
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(webhookSecret))
		mac.Write([]byte(r.Header.Get("Webhook-Id") + "." + r.Header.Get("Webhook-Timestamp") + "." + string(body)))
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			body = []byte("a bad signature")
		}
		notices <- string(body)
	}))
	defer hook.Close()
	tn := newTenant(t, "approvals: { webhook: { url: "+hook.URL+" } }"+shopTools)
	s := tn.session("u")
	held := s.call("r", "refund", smallRefund).held()
	answered := make(chan bool)
	go func() {
		given, _ := s.client.Await(t.Context(), held.Approval.ID)
		answered <- given
	}()
	eventually(t, "the webhook is called", func() bool { return len(notices) > 0 })
	notice := <-notices
	if contains(t, notice, held.Approval.ID, `"tool":"refund"`); strings.Contains(notice, "A-1001") {
		t.Fatalf("the notice holds an argument: %s", notice)
	}
	select {
	case <-answered:
		t.Fatal("the wait ended with no answer")
	default:
	}
	tn.approve(held, "desk")
	equal(t, <-answered, true)
}
