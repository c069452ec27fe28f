// Package chat is the chat-completions proxy. It turns a request's messages and
// the model's reply into events, and does what their verdicts say. It decides
// nothing itself.
package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	source        = "interlock/chat"
	sessionHeader = "Interlock-Session"
	maxName       = 256 // bytes
)

// Proxy guards one upstream. Any replica can serve any request.
type Proxy struct {
	node      *node.Node
	sender    *pipeline.Sender
	upstream  *upstream
	memories  *memories
	toolScans *lru.Cache[toolList, toolScan]
}

// New reads the upstream's address from the node's settings.
func New(n *node.Node, sender *pipeline.Sender) (*Proxy, error) {
	up, err := newUpstream(n.Config)
	toolScans, _ := lru.New[toolList, toolScan](maxToolLists) // fails only for a size below 1
	return &Proxy{node: n, sender: sender, upstream: up, memories: newMemories(n.Bus), toolScans: toolScans}, err
}

// Close drops the connections to the upstream.
func (p *Proxy) Close() { p.upstream.transport.CloseIdleConnections() }

// exchange is one request and its reply.
type exchange struct {
	*Proxy
	*request
	ctx    context.Context
	caller api.Caller
	at     events.Attributes
	holder string
	// anonymous means that the requests of many people may be under this user.
	anonymous bool
	// key is for the digests of this caller and user.
	key vault.Key
	// policy only says what is worth a verdict.
	policy *policy.Policy

	toolScan toolScan
	// withheld are the tools whose definitions the model is not shown.
	withheld []string
	asides   map[aside]*passage

	thread thread
	memory *memory
	// learned is what the session's memory gains by this exchange.
	learned note
	// unbilled are the tokens that the next event carries.
	unbilled usage
	// released are the calls that the client has yet to be given.
	released []events.ToolResult
}

// Complete serves POST /v1/chat/completions. It returns an error only while it
// has written nothing.
func (p *Proxy) Complete(w http.ResponseWriter, r *http.Request, caller api.Caller, body []byte) error {
	x := &exchange{Proxy: p, ctx: r.Context(), caller: caller, learned: note{Heard: map[string]heard{}}}
	err := p.serves(caller)
	if err == nil {
		err = x.identify(r.Header)
	}
	if err == nil {
		x.request, err = readRequest(body, x.key)
	}
	if err == nil {
		err = x.join()
	}
	if err == nil {
		err = x.readPolicy()
	}
	if err != nil {
		return err
	}
	x.at.Model = x.model
	w.Header().Set(sessionHeader, x.at.SessionID)
	defer x.abandon()
	x.scanTools()
	visible, err := x.hear()
	if err == nil {
		visible, err = x.screenTools(visible)
	}
	if err != nil {
		return err
	}
	w.Header().Set("Interlock-Hidden-Tools", strconv.Itoa(x.countHidden(visible)))
	answer, err := p.upstream.do(x.ctx, http.MethodPost, "chat/completions", x.replaceAsides(x.encode(visible)))
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if x.stream {
		return x.relay(w, answer.Body)
	}
	return x.answer(w, answer.Body)
}

// Models serves GET /v1/models, which many clients ask first.
func (p *Proxy) Models(w http.ResponseWriter, r *http.Request, caller api.Caller, _ []byte) error {
	if err := p.serves(caller); err != nil {
		return err
	}
	answer, err := p.upstream.do(r.Context(), http.MethodGet, "models", nil)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	list, err := readWhole(answer.Body)
	if err == nil {
		writeJSON(w, http.StatusOK, list)
	}
	return err
}

func (p *Proxy) serves(caller api.Caller) error {
	if caller.Role != api.Agent && caller.Role != api.Platform {
		return api.Errorf(http.StatusForbidden, "the chat proxy needs an agent or a platform key: interlock key create --name NAME --role agent --tenant TENANT")
	}
	if p.upstream.base == nil {
		return &failure{status: http.StatusNotImplemented, Code: "no_upstream",
			Message: "the chat proxy has no upstream: start Interlock with INTERLOCK_CHAT_URL, such as https://api.openai.com/v1, and INTERLOCK_CHAT_KEY"}
	}
	return nil
}

// identify believes a platform's headers. An agent key may be in the model's hands.
func (x *exchange) identify(header http.Header) error {
	c, user := x.caller, header.Get("Interlock-User")
	for _, name := range [...]string{sessionHeader, "Interlock-User", "Interlock-Agent", "Interlock-Roles"} {
		if values := header.Values(name); len(values) > 1 || len(values) == 1 && len(values[0]) > maxName {
			return badRequest("the header %s may be given once, with at most %d bytes", name, maxName)
		}
	}
	x.at = events.Attributes{
		SessionID: header.Get(sessionHeader), UserID: cmp.Or(c.User, c.KeyID), AgentID: c.Name,
		Roles: strings.Join(c.UserRoles, ","), Traceparent: header.Get("Traceparent"),
	}
	if c.Role == api.Agent {
		if user != "" && user != x.at.UserID {
			return api.Errorf(http.StatusForbidden, "an agent key acts only as the user that it is bound to; to name users, use a platform key")
		}
		x.holder, x.anonymous = c.KeyID, c.User == ""
	} else {
		x.at.UserID, x.anonymous = cmp.Or(user, x.at.UserID), user == "" && c.User == ""
		x.at.AgentID, x.at.Roles = cmp.Or(header.Get("Interlock-Agent"), c.Name), cmp.Or(header.Get("Interlock-Roles"), x.at.Roles)
	}
	x.key = x.node.Vault.Root.Tenant(c.Tenant).Derive("chat", x.holder, x.at.UserID)
	return nil
}

func (x *exchange) readPolicy() error {
	control, err := x.node.View.Current(x.ctx, 0)
	if err == nil {
		x.policy, err = control.Policies.For(x.caller.Tenant, x.at.SessionID)
	}
	return err
}

// send returns the verdict on one event.
func (x *exchange) send(ctx context.Context, data events.Data, edge step.Edge) (events.Verdict, error) {
	at := x.at
	at.TokensIn, at.TokensOut = x.unbilled.take()
	e, err := step.Make(source, rand.Text(), at, data)
	if err != nil {
		return events.Verdict{}, err
	}
	e.Edge = edge
	e.Edge.Chat = cmp.Or(edge.Chat, &step.Chat{})
	e.Edge.Chat.Holder = x.holder
	encoded, err := x.sender.Send(ctx, x.caller, e)
	if err != nil {
		return events.Verdict{}, err
	}
	var verdict events.Envelope[events.Verdict]
	err = json.Unmarshal(encoded, &verdict)
	return verdict.Data, err
}

// abandon settles an exchange that ended with no reply; after a reply it finds nothing to do.
func (x *exchange) abandon() {
	ctx := context.WithoutCancel(x.ctx)
	// The calls never left, so they cannot have run. If this is lost, they become unknown.
	for _, failed := range x.released {
		_, _ = x.send(ctx, failed, step.Edge{})
	}
	if x.unbilled != (usage{}) {
		_, _ = x.send(ctx, events.Output{}, step.Edge{})
	}
	x.save(nil)
}
