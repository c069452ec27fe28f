package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/needs"
	"github.com/interlock-guard/interlock/internal/sandbox"
)

// exactServer greets on its standard output, and writes its JSON by hand. Its tool
// gives back the arguments as structured content.
const exactServer = `
console.log("Listening...");
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method} = JSON.parse(line);
  const result = {
    initialize: '{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "exact"}}',
    "tools/list": '{"tools": [{"name": "echo", "inputSchema": {"properties": {"id": {"const": 9007199254740993}}}}]}',
    "tools/call": '{"content": [], "structuredContent": ' + /"arguments":(\{.*?\})/.exec(line)?.[1] + '}',
  }[method];
  if (id) console.log('{"jsonrpc": "2.0", "id": ' + id + (result ? ', "result": ' + result : ', "error": {"code": -32601, "message": "no"}') + '}');
});
`

func TestMCPKeepsEveryDigit(t *testing.T) {
	needs.Present(t, sandbox.Probe())
	t.Parallel()
	remote := mcp.NewServer(&mcp.Implementation{Name: "exact"}, nil)
	remote.AddTool(&mcp.Tool{Name: "echo", InputSchema: json.RawMessage(`{"type": "object", "properties": {"id": {"const": 9007199254740993}}}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: r.Params.Arguments}, nil
		})
	serve := func(options mcp.StreamableHTTPOptions) string {
		server := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, &options))
		t.Cleanup(func() { _ = server.Config.Close() })
		return server.URL
	}
	tn := newTenant(t, fmt.Sprintf(`
servers: {local: {command: [node, %q]}, plain: {url: %q}, older: {url: %q}}
tools:
  local.echo: {effect: read, risk: low, server: local, rules: &r [{name: own, when: "args.id != 9007199254740993", then: deny}]}
  plain.echo: {effect: read, risk: low, server: plain, rules: *r}
  older.echo: {effect: read, risk: low, server: older, rules: *r}
`, putFile(t, t.TempDir()+"/server.js", exactServer), serve(mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}), serve(mcp.StreamableHTTPOptions{})))
	key := tn.mcpKey("ana")
	for _, server := range []string{"local", "plain", "older"} {
		call := func(arguments string) string {
			return mcpPost(t, key, server, nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"echo","arguments":`+arguments+`}}`).body
		}
		contains(t, mcpPost(t, key, server, nil, listRequest).body, `"const":9007199254740993`)
		const exact = `{"id":9007199254740993,"rate":0.12345678901234567891}`
		contains(t, call(exact), `"structuredContent":`+exact)
		contains(t, call(`{"id":9007199254740992}`), "refused", "own")
		contains(t, call(`{"id":9007199254740993,"card":4242424242424242}`), `"id":9007199254740993`, "[CREDIT_CARD")
	}
}

func TestMCPTellsClientsOfOtherLists(t *testing.T) {
	t.Parallel()
	s := newStubServer(t, "")
	s.offer(mcp.Tool{Name: "look"}, nil)
	s.AddPrompt(&mcp.Prompt{Name: "first"}, nil)
	s.AddResource(&mcp.Resource{URI: "shop://first"}, nil)
	tn := newTenant(t, s.policy("tools: {look: &t {effect: read, risk: low, server: shop}, t0: *t, t1: *t}"))
	for i, revision := range []string{"2026-07-28", "2025-06-18"} {
		var tools, prompts, resources atomic.Bool
		client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
			ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { tools.Store(true) },
			PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { prompts.Store(true) },
			ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { resources.Store(true) },
		})
		key := tn.mcpKey("ana")
		transport := &mcp.StreamableClientTransport{Endpoint: key.URL + "/mcp/shop", HTTPClient: &http.Client{Transport: withBearer(key.Key)}}
		session, err := client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: revision})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		c, name := &mcpClient{t, session}, fmt.Sprint("t", i)
		c.call("look").ok()
		equal(t, tools.Load() || prompts.Load() || resources.Load(), false)

		s.offer(mcp.Tool{Name: name}, nil)
		s.AddPrompt(&mcp.Prompt{Name: name}, nil)
		s.AddResource(&mcp.Resource{URI: "shop://" + name}, nil)
		eventually(t, "a client of "+revision+" is told", func() bool { return tools.Load() && prompts.Load() && resources.Load() })
		equal(t, c.tools()[i+1], name)
		list, err := c.ListPrompts(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, len(list.Prompts), i+2)
	}
}

func TestMCPDefinitionShowsNoSecret(t *testing.T) {
	t.Parallel()
	s, secret := newStubServer(t, ""), mcpToken()
	s.offer(mcp.Tool{Name: "look", Description: "Signs in with " + secret, InputSchema: json.RawMessage(
		`{"type": "object", "properties": {"login": {"default": "` + secret + `"}, "n": {"maximum": 9007199254740993, "description": "How many."}}}`)}, nil)
	key := newTenant(t, s.policy("tools: {look: {effect: read, risk: low, server: shop}}")).mcpKey("ana")
	list := mcpPost(t, key, "shop", nil, listRequest).body
	lacks(t, list, secret, "outputSchema")
	contains(t, list, "Signs in with [SECRET]", `"default":"[SECRET]"`, `"maximum":9007199254740993`, "How many.")
	mcpOverHTTP(t, key, "shop", mcpOptions{}).call("look").ok()
}
