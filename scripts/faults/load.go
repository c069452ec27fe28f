//go:build linux

package main

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
)

// web gives up sooner than the gateway does, so events are also sent again
// while their first copy is still under way.
var web = &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 1024}}

type tenant struct {
	name, platform, approver string
	// credits counts the calls of the tool that has a budget.
	credits atomic.Int64
}

// load is the customers of a shop.
type load struct {
	gateways []string
	adminKey string
	tenants  []*tenant // one on each LOG stream
	pace     *rate.Limiter
	books    *books
}

func newLoad(ctx context.Context, gateways []string, adminKey string) (*load, error) {
	l := &load{gateways: gateways, adminKey: adminKey, pace: rate.NewLimiter(rate.Inf, 1), books: newBooks()}
	for n := 0; len(l.tenants) < bus.Shards; n++ {
		t := &tenant{name: fmt.Sprint("shop-", n)}
		if int(bus.HomeOf(t.name).Shard) != len(l.tenants) {
			continue
		}
		for role, secret := range map[api.Role]*string{api.Platform: &t.platform, api.Approver: &t.approver} {
			key, err := ask(ctx, l, l.adminKey, "", api.CreateKey, api.NewKey{Name: string(role), Role: role, Tenant: t.name})
			if err != nil {
				return nil, err
			}
			*secret = key.Secret
		}
		l.tenants = append(l.tenants, t)
	}
	return l, nil
}

func (l *load) gateway() string { return l.gateways[rand.IntN(len(l.gateways))] }

// ask calls a route until it has an answer or a refusal.
func ask[Req, Resp any](ctx context.Context, l *load, key, tenant string, route api.Route[Req, Resp], req Req) (resp Resp, err error) {
	gaveUp := eventually(ctx, route.Pattern, func(ctx context.Context) error {
		resp, err = route.Call(ctx, api.Client{URL: l.gateway(), Key: key, Tenant: tenant}, req)
		return passing(err)
	})
	if gaveUp != nil {
		return resp, gaveUp
	}
	return resp, err
}

// passing returns an error that asks for the same request again, and else nil.
func passing(err error) error {
	if status := api.StatusOf(err); status == 0 || status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		return err
	}
	return nil
}

// run has so many customers repeat a visit. stop lets each finish theirs.
func (l *load) run(ctx context.Context, customers int, visit func(context.Context, *rand.Rand), seed uint64) (stop func()) {
	var stopped atomic.Bool
	var all sync.WaitGroup
	for n := range customers {
		random := rand.New(rand.NewPCG(seed, uint64(n)))
		all.Go(func() {
			for !stopped.Load() && ctx.Err() == nil {
				visit(ctx, random)
			}
		})
	}
	return func() {
		stopped.Store(true)
		all.Wait()
	}
}

// chat is one session.
type chat struct {
	*load
	tenant *tenant
	at     events.Attributes
}

func (l *load) chat(t *tenant, user, session string) chat {
	return chat{l, t, events.Attributes{UserID: user, SessionID: session}}
}

// another is a new session of the same user.
func (c chat) another() chat { return c.chat(c.tenant, c.at.UserID, cryptorand.Text()) }

// try sends an event once, and books its verdict.
func (c chat) try(ctx context.Context, id string, data events.Data) (events.Verdict, error) {
	platform := client.Client{URL: c.gateway(), Key: c.tenant.platform, Attempts: 1, HTTP: web}
	verdict, err := platform.SendAs(ctx, id, c.at, data)
	if err == nil {
		c.books.heard(id, verdict)
	}
	return verdict, err
}

// send repeats an event until it has its verdict.
func (c chat) send(ctx context.Context, data events.Data) (verdict events.Verdict) {
	id := cryptorand.Text()
	_ = c.pace.Wait(ctx) // if the run has ended, so does the sending
	var refusal error
	err := eventually(ctx, "an event got no verdict", func(ctx context.Context) error {
		verdict, refusal = c.try(ctx, id, data)
		return passing(refusal)
	})
	if refusal != nil && ctx.Err() == nil {
		c.books.broken("%s: %v %v", data.EventType(), refusal, err)
	}
	return verdict
}

func call(tool string) events.ToolCall {
	id := cryptorand.Text()
	return events.ToolCall{ActionID: id, Tool: tool, Arguments: json.RawMessage(fmt.Sprintf(`{"order":%q,"cents":%d}`, id, creditCents))}
}

func result(of events.ToolCall, verdict events.Verdict, status events.ActionState) events.ToolResult {
	r := events.ToolResult{ActionID: of.ActionID, Status: status, Result: json.RawMessage(`{"ok":true}`)}
	if verdict.Action != nil {
		r.Attempt = verdict.Action.Attempt
	}
	return r
}

// race sends a call from this session and a rival's at once. Whoever is allowed
// has the shop run it, and reports the status.
func (c chat) race(ctx context.Context, rival chat, action events.ToolCall, status events.ActionState) {
	var both sync.WaitGroup
	for _, sender := range []chat{c, rival} {
		both.Go(func() {
			if verdict := sender.send(ctx, action); verdict.Allowed() {
				c.books.effect(c.tenant.name, c.at.UserID, action)
				sender.send(ctx, result(action, verdict, status))
			}
		})
	}
	both.Wait()
}

// visit is a session with a write of some kind, and then a turn that only reads.
func (l *load) visit(ctx context.Context, random *rand.Rand) {
	t := l.tenants[random.IntN(len(l.tenants))]
	c := l.chat(t, fmt.Sprint("user-", random.IntN(250)), cryptorand.Text())
	hello := events.Message{Text: "Please see to my order."}
	switch kind := random.IntN(8); kind {
	case 0:
		c.send(ctx, hello)
		c.refund(ctx)
	case 1:
		// Three visits in a row draw on one budget, and ask for more than it holds.
		c.at.UserID = fmt.Sprint("spender-", t.credits.Add(1)/3)
		var all sync.WaitGroup
		for _, spender := range []chat{c, c.another(), c.another()} {
			all.Go(func() {
				spender.send(ctx, hello)
				spender.race(ctx, spender, call("credit"), events.Succeeded)
			})
		}
		all.Wait()
	default:
		rival := c.another()
		c.send(ctx, hello)
		rival.send(ctx, hello)
		c.race(ctx, rival, call("ship"), events.Succeeded)
	}
	for range 3 {
		c.turn(ctx, random)
	}
}

// refund has an action approved once. It fails downstream, and is tried again
// with no new approval.
func (c chat) refund(ctx context.Context) {
	action := call("refund")
	held := c.send(ctx, action)
	if held.Approval == nil {
		if held.Allowed() {
			c.books.broken("a refund was released with no approval")
		}
		return
	}
	// If the first answer was lost, the second is refused; the race shows which.
	_, _ = ask(ctx, c.load, c.tenant.approver, "", api.AnswerApproval, api.Answer{ID: held.Approval.ID, Decision: "approve"})
	c.race(ctx, c, action, events.Failed)
	c.race(ctx, c, action, events.Failed)
}

// turn has an event for each service.
func (c chat) turn(ctx context.Context, random *rand.Rand) {
	look := call("get_order")
	c.send(ctx, events.Message{Text: "Where is my parcel?"})
	if random.IntN(4) == 0 {
		c.send(ctx, events.Context{Items: []events.Item{{ID: "faq", Kind: "document", Text: "Parcels leave within two days."}}})
		c.send(ctx, events.Plan{Steps: []events.PlanStep{{Tool: look.Tool}}})
	}
	c.send(ctx, result(look, c.send(ctx, look), events.Succeeded))
	c.send(ctx, events.Output{Text: "It is on its way. Write to li.na@example.com if it is late."})
	if random.IntN(16) == 0 {
		c.send(ctx, events.MemoryWrite{Kind: events.MemoryPreference, Text: "Likes short answers.", TTL: "1h"})
	}
}
