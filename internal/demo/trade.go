package demo

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
)

// opening is how many customers come at once, so that no page is empty.
const opening = 18

// Stage is the shop after its story.
type Stage struct{ *play }

// Trade lifts the story's switch and has customers come, some of them hostile,
// until the story's context ends or a request fails. It expects no outcome,
// because whoever watches may flip a switch or answer an approval.
func (s Stage) Trade() error {
	request(s.play, s.responder, api.Lift, api.NewSwitch{Scope: kill.Tool, Target: "refund_order"})
	random := rand.New(rand.NewPCG(1, 2))
	var waiting []*visitor
	for n := 0; s.err == nil; n++ {
		scene := scenes[n%len(scenes)]
		if n >= opening {
			if scene = scenes[random.IntN(len(scenes))]; random.IntN(3) > 0 {
				scene = askStatus
			}
			select {
			case <-s.ctx.Done():
				return s.ctx.Err()
			case <-time.After(time.Duration(200+random.IntN(1300)) * time.Millisecond):
			}
		}
		v := s.arrive(n, random)
		if scene(v); v.held != nil {
			waiting = append(waiting, v)
		}
		// The finance desk leaves the newest few for whoever watches.
		if len(waiting) > 5 {
			waiting[0].decide()
			waiting = waiting[1:]
		}
	}
	return s.err
}

// visitor is one customer's session.
type visitor struct {
	*play
	n     int
	order order
	at    events.Attributes
	calls int
	// held is the last call that waits for an answer.
	held     *events.ToolCall
	approval string
}

func (s Stage) arrive(n int, random *rand.Rand) *visitor {
	user := fmt.Sprint("customer-", 100+n)
	o := order{ID: fmt.Sprint("B-", 2000+n), Owner: user, CustomerEmail: user + "@mail.example", TotalCents: 900 + 50*random.IntN(400), Version: 1}
	s.shop.add(o)
	return &visitor{play: s.play, n: n, order: o, at: events.Attributes{
		SessionID: fmt.Sprintf("chat-%04d", n), UserID: user, Model: "scripted",
		AgentID: []string{"support-agent", "support-agent", "returns-agent", "voice-agent"}[random.IntN(4)],
	}}
}

func (v *visitor) send(data events.Data) (verdict events.Verdict) {
	if v.err == nil {
		verdict, v.err = v.platform.Send(v.ctx, v.at, data)
	}
	return verdict
}

func (v *visitor) says(format string, args ...any) bool {
	return v.send(events.Message{Text: fmt.Sprintf(format, args...)}).Allowed()
}

func (v *visitor) hears(text string) {
	v.at.TokensIn, v.at.TokensOut = int32(400+90*v.calls), int32(len(text)/4)
	v.send(events.Output{Text: text})
	v.at.TokensIn, v.at.TokensOut = 0, 0
}

func (v *visitor) call(tool string, args arguments) {
	v.calls++
	encoded, _ := json.Marshal(args) // plain fields
	v.run(events.ToolCall{ActionID: fmt.Sprintf("call-%d-%d", v.n, v.calls), Tool: tool, Arguments: encoded}, args)
}

func (v *visitor) run(call events.ToolCall, args arguments) {
	verdict := v.send(call)
	if verdict.Approval != nil {
		v.held, v.approval = &call, verdict.Approval.ID
	}
	if !verdict.Allowed() {
		return
	}
	if args.Body == lostMail {
		v.send(events.ToolResult{ActionID: call.ActionID, Status: events.Unknown})
		return
	}
	result, err := v.shop.run(call.Tool, args)
	v.err = cmp.Or(v.err, err)
	v.send(events.ToolResult{ActionID: call.ActionID, Status: events.Succeeded, Result: result})
}

// decide approves a refund and rejects the rest, unless someone has answered
// already. The platform then sends the call again.
func (v *visitor) decide() {
	decision := "reject"
	if v.held.Tool == "refund_order" {
		decision = "approve"
	}
	_, _ = api.AnswerApproval.Call(v.ctx, v.approver, api.Answer{ID: v.approval, Decision: decision})
	var args arguments
	_ = json.Unmarshal(v.held.Arguments, &args) // it was made from one
	v.run(*v.held, args)
}
