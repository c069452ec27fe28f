package e2e

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/services"
)

// threeGates runs three tool gates that share nothing but a bus, each with its
// own cache, locks and connection. It returns their instance's admin.
func threeGates(t *testing.T) api.Client {
	cfg := config.Defaults()
	cfg.NATSURL, cfg.AdminKey, cfg.Listen = bustest.Start(t, bus.Sizing{}).URL(), rand.Text(), "127.0.0.1:0"
	var front *services.Process
	for _, names := range [][]string{{"toolgate"}, {"toolgate"}, {"toolgate"}, {"gateway", "control"}} {
		var err error
		if front, err = services.Run(t.Context(), cfg, names...); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(front.Close)
	}
	return api.Client{URL: front.URL, Key: cfg.AdminKey}
}

func TestA9OneActionAtManyReplicasIsReleasedOnce(t *testing.T) {
	t.Parallel()
	tn, sh := newTenantOf(t, threeGates(t), shopTools), newShop(t)
	shared := tn.session("u")
	var sent sync.WaitGroup
	for i := range 90 {
		s := shared
		if i%2 == 0 {
			s = tn.session("u")
		}
		call := []events.ToolCall{
			toolCall("one action", "pay", `{}`),
			toolCall(fmt.Sprint("twin", i), "send_email", `{"to": "desk@shop.example"}`),
			toolCall(fmt.Sprint("credit", i), "grant_credit", fmt.Sprintf(`{"cents": 300, "n": %d}`, i)),
		}[i%3]
		sent.Go(func() {
			v, err := s.client.SendAs(t.Context(), rand.Text(), s.Attributes, call)
			if sh.count(call.Tool, v); err != nil {
				t.Error(err)
			}
		})
	}
	sent.Wait()
	equalList(t, []int{sh.runs("pay"), sh.runs("send_email"), sh.runs("grant_credit")}, 1, 1, 3)
}

// The model of the test below: a few actions that each need an approval, and
// share a budget that fits only some of them.
const (
	modelActions = 5
	modelFits    = 3
)

type modelAction struct {
	attempt         int
	claimed         bool
	asked, approved bool
	// approvals counts those asked for, so that an answer can name one.
	approvals int
}

type modelOp struct {
	verb   string // call, approve, failed or succeeded
	action int
	// about is the number of the approval that is answered.
	about int
}

var gateModel = porcupine.Model{
	Init: func() any { return [modelActions]modelAction{} },
	Step: func(state, input, output any) (bool, any) {
		actions, op := state.([modelActions]modelAction), input.(modelOp)
		spent := 0
		for _, a := range actions {
			if a.claimed {
				spent++
			}
		}
		return actions[op.action].take(op, spent) == output, actions
	},
}

// take is what one gate that did one thing at a time would answer.
func (a *modelAction) take(op modelOp, spent int) string {
	switch {
	case op.verb == "approve":
		a.approved = a.approved || a.asked && op.about == a.approvals
		return "" // whether it counted shows in the calls
	case op.verb != "call":
		a.claimed = op.verb == "succeeded"
		return "allow"
	case a.claimed:
		return "duplicate"
	case spent == modelFits:
		return "deny"
	case a.approved:
		a.attempt++
		a.claimed, a.asked, a.approved = true, false, false
		return fmt.Sprint("allow ", a.attempt)
	case !a.asked:
		a.asked = true
		a.approvals++
	}
	return "require_approval"
}

func TestApprovalClaimAndBudgetAreLinearizable(t *testing.T) {
	t.Parallel()
	policy := fmt.Sprintf("limits: { repeats: 500 }\ntools: { wire: { effect: write, risk: high, budget: { max: %d, per: user, window: 1h } } }", modelFits)
	tn := newTenantOf(t, threeGates(t), policy)
	approver := tn.key("desk", api.Approver)
	for round := range uint64(4) {
		var mu sync.Mutex
		var history []porcupine.Operation
		begun := time.Now()
		observe := func(op modelOp, do func() string) {
			start := time.Since(begun)
			output := do()
			end := time.Since(begun)
			mu.Lock()
			defer mu.Unlock()
			history = append(history, porcupine.Operation{Input: op, Output: output, Call: int64(start), Return: int64(end)})
		}
		var clients sync.WaitGroup
		for client := range uint64(6) {
			s, random := tn.session(fmt.Sprint("user", round)), mathrand.New(mathrand.NewPCG(round, client))
			clients.Go(func() {
				for range 15 {
					contend(s, approver, random, observe)
				}
			})
		}
		clients.Wait()
		seen := map[any]bool{}
		for _, op := range history {
			seen[op.Output] = true
		}
		if !seen["allow 1"] || !seen["duplicate"] {
			t.Fatalf("round %d had no contention to check: %v", round, seen)
		}
		if !porcupine.CheckOperations(gateModel, history) {
			_, info := porcupine.CheckOperationsVerbose(gateModel, history, 0)
			picture := filepath.Join(t.ArtifactDir(), "history.html")
			t.Fatalf("round %d is not linearizable; run with -artifacts to keep %s (%v)", round, picture, porcupine.VisualizePath(gateModel, info, picture))
		}
		// The check can fail: one more release of an action is no legal history.
		forged := porcupine.Operation{Input: modelOp{verb: "call"}, Output: "allow 99", Call: int64(time.Since(begun)), Return: int64(time.Since(begun))}
		equal(t, porcupine.CheckOperations(gateModel, append(history, forged)), false)
	}
}

// contend calls one of the actions, and does what its verdict leads to.
func contend(s *session, approver api.Client, random *mathrand.Rand, observe func(modelOp, func() string)) {
	n := random.IntN(modelActions)
	id := fmt.Sprint("action", n)
	var v events.Verdict
	send := func(data events.Data) string {
		var err error
		if v, err = s.client.SendAs(s.t.Context(), rand.Text(), s.Attributes, data); err != nil {
			s.t.Error(err)
		}
		if _, isCall := data.(events.ToolCall); isCall && v.Allowed() {
			return fmt.Sprint("allow ", v.Action.Attempt)
		}
		return string(v.Decision)
	}
	observe(modelOp{verb: "call", action: n}, func() string { return send(toolCall(id, "wire", fmt.Sprintf(`{"n": %d}`, n))) })
	switch v.Decision {
	case events.RequireApproval:
		// Each attempt has one approval, asked for before it is released.
		observe(modelOp{verb: "approve", action: n, about: v.Action.Attempt + 1}, func() string {
			_, _ = api.AnswerApproval.Call(s.t.Context(), approver, api.Answer{ID: v.Approval.ID, Decision: "approve"}) // it may be used by now
			return ""
		})
	case events.Allow:
		result := events.ToolResult{ActionID: id, Status: events.Failed, Attempt: v.Action.Attempt}
		if random.IntN(4) == 0 {
			result.Status = events.Succeeded
		}
		observe(modelOp{verb: string(result.Status), action: n}, func() string { return send(result) })
	}
}

func TestAdminKeyWorksAtEveryGatewayOnceControlIsReady(t *testing.T) {
	t.Parallel()
	cfg := config.Defaults()
	cfg.NATSURL, cfg.AdminKey, cfg.Listen = bustest.Start(t, bus.Sizing{}).URL(), rand.Text(), "127.0.0.1:0"
	var urls []string
	for _, name := range []string{"gateway", "control"} {
		p, err := services.Run(t.Context(), cfg, name)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(p.Close)
		urls = append(urls, p.URL)
	}
	must(t, api.Client{URL: urls[0], Key: cfg.AdminKey}, api.ListKeys, api.None{})
}
