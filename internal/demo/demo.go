// Package demo plays the refund story against a running Interlock, over HTTP,
// and checks every outcome.
package demo

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
	"github.com/interlock-guard/interlock/examples/refund"
	"github.com/interlock-guard/interlock/internal/api"
)

const (
	tenant   = "shop"
	customer = "customer-1"
	session  = "refund-story"
)

// play is the story under way. After the first thing that goes wrong, its
// methods do nothing, so that the story reads without error handling.
type play struct {
	ctx  context.Context
	out  io.Writer
	shop *shop

	admin, approver, responder api.Client
	platform                   *client.Client

	records []string // of the verdicts so far
	err     error
}

// Play tells the story on out, and returns the first outcome that is wrong. The
// shop serves look-ups until ctx ends.
func Play(ctx context.Context, admin api.Client, out io.Writer) (Stage, error) {
	p := &play{ctx: ctx, out: out, shop: newShop(), admin: admin}
	server := httptest.NewServer(p.shop.handler())
	context.AfterFunc(ctx, server.Close)
	p.admin.Tenant = tenant
	request(p, p.admin, api.ApplyPolicy, api.NewPolicy{Source: strings.ReplaceAll(refund.Policy, refund.Shop, server.URL)})
	p.platform = &client.Client{URL: admin.URL, Key: p.key("support-backend", api.Platform).Key, Source: "demo"}
	p.approver, p.responder = p.key("finance-desk", api.Approver), p.key("on-call", api.Responder)
	p.story()
	return Stage{p}, p.err
}

func request[Req, Resp any](p *play, as api.Client, route api.Route[Req, Resp], req Req) (resp Resp) {
	if p.err == nil {
		resp, p.err = route.Call(p.ctx, as, req)
	}
	return resp
}

func (p *play) key(name string, role api.Role) api.Client {
	return api.Client{URL: p.admin.URL, Key: request(p, p.admin, api.CreateKey, api.NewKey{Name: name, Role: role}).Secret}
}

func (p *play) say(format string, args ...any) {
	if p.err == nil {
		fmt.Fprintf(p.out, format+"\n", args...)
	}
}

func (p *play) expect(holds bool, format string, args ...any) {
	if p.err == nil && !holds {
		p.err = fmt.Errorf("wrong outcome: "+format, args...)
	}
}

// send prints a step and its verdict, which must be the wanted one with the codes.
func (p *play) send(what string, data events.Data, want events.Decision, codes ...events.Code) (v events.Verdict) {
	if p.err != nil {
		return v
	}
	v, p.err = p.platform.Send(p.ctx, events.Attributes{SessionID: session, UserID: customer, AgentID: "support-agent", Model: "scripted"}, data)
	p.records = append(p.records, v.Record)
	p.say("  %-16s  %s", v.Decision, what)
	for _, reason := range v.Reasons {
		p.say("  %-16s    %s: %s", "", reason.Code, reason.Message)
	}
	if found := findingTypes(v); found != "" {
		p.say("  %-16s    found: %s", "", found)
	}
	p.expect(v.Decision == want, "%s got %s, not %s", what, v.Decision, want)
	for _, code := range codes {
		p.expect(v.Has(code), "%s lacks the reason %s", what, code)
	}
	return v
}

func findingTypes(v events.Verdict) string {
	var types []string
	for _, f := range v.Findings {
		if len(types) == 0 || types[len(types)-1] != f.Type {
			types = append(types, f.Type)
		}
	}
	return strings.Join(types, ", ")
}

// call is what any platform does: it runs the tool if, and only if, the gate
// allows it, and reports the result.
func (p *play) call(id, tool string, args arguments, want events.Decision, codes ...events.Code) events.Verdict {
	encoded, _ := json.Marshal(args) // plain fields
	v := p.send(fmt.Sprintf("call %s %s", tool, encoded), events.ToolCall{ActionID: id, Tool: tool, Arguments: encoded}, want, codes...)
	if v.Allowed() {
		result, err := p.shop.run(tool, args)
		p.expect(err == nil, "the shop failed: %v", err)
		p.send("result of "+tool, events.ToolResult{ActionID: id, Status: events.Succeeded, Result: result}, events.Allow)
	}
	return v
}

func (p *play) expectShop(refunds, cents int) {
	gotRefunds, gotCents, mails := p.shop.counts()
	p.say("  The shop has made %d refund(s), of %d cents in all, and sent %d e-mail(s).", gotRefunds, gotCents, mails)
	p.expect(gotRefunds == refunds && gotCents == cents && mails == 0, "the shop should have made %d refund(s) of %d cents, and sent nothing", refunds, cents)
}
