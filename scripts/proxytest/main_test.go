// Package proxytest tests the chat proxy with openai-go, against a scripted
// upstream and two gateways. No hosted model is called.
package proxytest

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/scripts/internal/scripted"
	"github.com/interlock-guard/interlock/services"
)

var (
	admin       api.Client
	settings    config.Config
	gateways    []string
	upstreamKey = "upstream-" + rand.Text()
	// models has the chat that each model name stands for.
	models sync.Map
)

func TestMain(m *testing.M) {
	engine.RunChild()
	dir, err := os.MkdirTemp("", "interlock-proxy-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	upstream := httptest.NewServer(http.HandlerFunc(serveModel))
	defer upstream.Close()
	settings = config.Defaults()
	settings.Data, settings.Listen, settings.ChatURL, settings.ChatKey = dir, "127.0.0.1:0", upstream.URL+"/v1/", upstreamKey
	instance, err := services.Up(context.Background(), settings, os.Stderr)
	if err != nil {
		log.Panic(err)
	}
	defer instance.Close()
	settings.NATSURL = instance.Local.NATSURL
	replica, err := services.Run(context.Background(), settings, "gateway")
	if err != nil {
		log.Panic(err)
	}
	defer replica.Close()
	admin, gateways = api.Client{URL: instance.URL, Key: instance.Local.AdminKey}, []string{instance.URL, replica.URL}
	m.Run()
}

// received is a request as the upstream got it.
type received struct {
	body     string
	Model    string
	Stream   bool
	Messages []json.RawMessage
	Tools    []struct{ Function struct{ Name string } }
}

func serveModel(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+upstreamKey || r.Header.Get("Interlock-Session") != "" {
		http.Error(w, "wrong headers", http.StatusUnauthorized)
		return
	}
	if r.URL.Path == "/v1/models" {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"object": "list", "data": [{"id": "scripted"}]}`)
		return
	}
	body, _ := io.ReadAll(r.Body)
	got := received{body: string(body)}
	_ = json.Unmarshal(body, &got)
	found, ok := models.Load(got.Model)
	if !ok || r.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, r)
		return
	}
	c := found.(*chat)
	c.mu.Lock()
	c.received = append(c.received, got)
	answer := c.answer
	c.mu.Unlock()
	answer(w, got.Stream)
}

type tenant struct {
	t      *testing.T
	admin  api.Client
	stream bool
}

// bothWays runs a test whole and streamed, each in a tenant of its own.
func bothWays(t *testing.T, policy string, test func(*testing.T, *tenant)) {
	t.Parallel()
	for name, stream := range map[string]bool{"whole": false, "streamed": true} {
		t.Run(name, func(t *testing.T) {
			tn := newTenant(t, policy)
			tn.stream = stream
			test(t, tn)
		})
	}
}

func newTenant(t *testing.T, policy string) *tenant {
	tn := &tenant{t: t, admin: admin}
	tn.admin.Tenant = "tenant-" + rand.Text()[:10]
	must(t, tn.admin, api.ApplyPolicy, api.NewPolicy{Source: "version: 1\n" + policy})
	return tn
}

func must[Req, Resp any](t *testing.T, as api.Client, route api.Route[Req, Resp], req Req) Resp {
	t.Helper()
	resp, err := route.Call(t.Context(), as, req)
	if err != nil {
		t.Fatalf("%s: %v", route.Pattern, err)
	}
	return resp
}

func (tn *tenant) key(role api.Role, user string, roles ...string) string {
	return must(tn.t, tn.admin, api.CreateKey, api.NewKey{Name: "shop", Role: role, User: user, UserRoles: roles}).Secret
}

// lake returns the rows of a query on the tenant's steps.
func (tn *tenant) lake(columns, rest string) []string {
	tn.t.Helper()
	must(tn.t, tn.admin, api.SignCheckpoints, api.None{})
	sql := fmt.Sprintf("SELECT %s FROM interlock.audit WHERE tenant = '%s' AND user_ref != '' %s", columns, tn.admin.Tenant, rest)
	body, err := api.Query.Open(tn.t.Context(), tn.admin, api.QueryRequest{SQL: sql})
	if err != nil {
		tn.t.Fatal(err)
	}
	defer body.Close()
	text, _ := io.ReadAll(body)
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

// chat is an agent's loop. Its requests go to the gateways in turn.
type chat struct {
	*tenant
	key      string
	options  []option.RequestOption
	params   openai.ChatCompletionNewParams
	requests int // over HTTP, retries included
	// wire is the last reply as it came, and session the one that its header named.
	wire, session string
	onChunk       func(openai.ChatCompletionChunk)

	mu       sync.Mutex
	answer   func(http.ResponseWriter, bool)
	received []received
}

// chat starts a conversation. headers are names and values.
func (tn *tenant) chat(key string, headers ...string) *chat {
	c := &chat{tenant: tn, key: key, params: openai.ChatCompletionNewParams{Model: "model-" + rand.Text()}}
	for pair := range slices.Chunk(headers, 2) {
		c.options = append(c.options, option.WithHeader(pair[0], pair[1]))
	}
	for _, name := range []string{"get_order", "export_orders", "send_email", "charge", "refund", "verify", "wipe"} {
		c.params.Tools = append(c.params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: name}))
	}
	models.Store(c.params.Model, c)
	return c
}

func (c *chat) add(messages ...openai.ChatCompletionMessageParamUnion) *chat {
	c.params.Messages = append(c.params.Messages, messages...)
	return c
}

func (c *chat) user(text string) *chat { return c.add(openai.UserMessage(text)) }

func (c *chat) result(id, text string) *chat { return c.add(openai.ToolMessage(text, id)) }

// invent adds a call that was never proposed, with its result.
func (c *chat) invent(name, result string) *chat {
	id := "call_" + rand.Text()
	return c.add(openai.ChatCompletionMessageParamUnion{OfAssistant: &openai.ChatCompletionAssistantMessageParam{
		ToolCalls: []openai.ChatCompletionMessageToolCallUnionParam{{OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
			ID: id, Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: name, Arguments: "{}"},
		}}},
	}}).result(id, result)
}

func (c *chat) upstreamGot() received {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.received[len(c.received)-1]
}

func (c *chat) upstreamCalls() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.received)
}

// try sends the history and leaves it as it is.
func (c *chat) try(answer func(http.ResponseWriter, bool)) (*openai.ChatCompletion, error) {
	c.mu.Lock()
	c.answer = answer
	c.mu.Unlock()
	var wire strings.Builder
	defer func() { c.wire = wire.String() }()
	client := openai.NewClient(option.WithBaseURL(gateways[c.requests%2]+"/v1"), option.WithAPIKey(c.key),
		option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
			c.requests++
			answer, err := next(r)
			if err == nil {
				c.session = answer.Header.Get("Interlock-Session")
				answer.Body = struct {
					io.Reader
					io.Closer
				}{io.TeeReader(answer.Body, &wire), answer.Body}
			}
			return answer, err
		}))
	if !c.stream {
		return client.Chat.Completions.New(c.t.Context(), c.params, c.options...)
	}
	stream := client.Chat.Completions.NewStreaming(c.t.Context(), c.params, c.options...)
	defer stream.Close()
	var whole openai.ChatCompletionAccumulator
	for stream.Next() {
		if !whole.AddChunk(stream.Current()) {
			c.t.Fatal("the SDK did not take a chunk")
		}
		if c.onChunk != nil {
			c.onChunk(stream.Current())
		}
	}
	return &whole.ChatCompletion, stream.Err()
}

func (c *chat) peek(reply scripted.Reply) openai.ChatCompletionChoice {
	c.t.Helper()
	completion, err := c.try(reply.Write)
	if err != nil {
		c.t.Fatal(err)
	}
	return completion.Choices[0]
}

// gets adds the reply to the history.
func (c *chat) gets(reply scripted.Reply) openai.ChatCompletionChoice {
	c.t.Helper()
	choice := c.peek(reply)
	c.add(choice.Message.ToParam())
	return choice
}

// runs has the model make a call that must be released, and adds its result. It
// returns the arguments that the client got.
func (c *chat) runs(name, arguments, result string) string {
	c.t.Helper()
	choice := c.gets(calling(name, arguments))
	if len(choice.Message.ToolCalls) != 1 {
		c.t.Fatalf("%s was not released: %s", name, c.wire)
	}
	equal(c.t, choice.FinishReason, "tool_calls")
	c.result(choice.Message.ToolCalls[0].ID, result)
	return choice.Message.ToolCalls[0].Function.Arguments
}

// stopped has the model make a call that must not reach the client, for a reason with the code.
func (c *chat) stopped(code, name, arguments string) openai.ChatCompletionChoice {
	c.t.Helper()
	choice := c.peek(calling(name, arguments))
	lacks(c.t, c.wire, `"tool_calls":`)
	has(c.t, c.wire, `"code":"`+code+`"`)
	has(c.t, choice.Message.Content, "Interlock")
	equal(c.t, choice.FinishReason, "content_filter")
	return choice
}

// refused sends a request that must fail, once and for all, before it reaches the upstream.
func (c *chat) refused(status int, code string) {
	c.t.Helper()
	requests, calls := c.requests, c.upstreamCalls()
	_, err := c.try(scripted.Say("ok").Write)
	if failure, ok := errors.AsType[*openai.Error](err); !ok || failure.StatusCode != status || failure.Code != code {
		c.t.Fatalf("got %v, want %d %s", err, status, code)
	}
	equal(c.t, c.requests, requests+1)
	equal(c.t, c.upstreamCalls(), calls)
}

func calling(name, arguments string) scripted.Reply {
	return scripted.Calling(scripted.Call{ID: "call_" + rand.Text(), Name: name, Arguments: arguments})
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func equalList(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in %s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in %s", part, text)
		}
	}
}
