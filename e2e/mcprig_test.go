package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/mcpdial"
	"github.com/interlock-guard/interlock/internal/mcpguard"
)

const (
	filesystemPackage = "@modelcontextprotocol/server-filesystem@2026.8.31"
	everythingPackage = "@modelcontextprotocol/server-everything@2026.8.31"
)

// npmServer gives the script of a real server, which is installed on first use.
func npmServer(t *testing.T, spec string) string {
	t.Helper()
	script, err := mcpdial.Install(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return script
}

// mcpToken looks like a real one, and is made at run time.
func mcpToken() string { return "ghp" + "_" + (rand.Text() + rand.Text())[:36] }

func (tn *tenant) mcpKey(user string, roles ...string) api.Client {
	tn.t.Helper()
	key := must(tn.t, tn.admin, api.CreateKey, api.NewKey{Name: "assistant", Role: api.Agent, User: user, UserRoles: roles})
	return api.Client{URL: tn.admin.URL, Key: key.Secret}
}

// mcpClient is the Go SDK's client, unchanged.
type mcpClient struct {
	t *testing.T
	*mcp.ClientSession
}

// mcpOptions are for a client. With ask, it can put a question to its user.
type mcpOptions struct {
	revision string
	ask      func(question string) (action string)
	progress func(float64)
}

func mcpConnect(t *testing.T, transport mcp.Transport, o mcpOptions) *mcpClient {
	t.Helper()
	options := &mcp.ClientOptions{}
	if o.ask != nil {
		options.ElicitationHandler = func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: o.ask(r.Params.Message)}, nil
		}
	}
	if o.progress != nil {
		options.ProgressNotificationHandler = func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { o.progress(r.Params.Progress) }
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, options).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: o.revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if o.revision != "" {
		equal(t, session.InitializeResult().ProtocolVersion, o.revision)
	}
	return &mcpClient{t, session}
}

type withBearer string

func (token withBearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func mcpOverHTTP(t *testing.T, key api.Client, server string, o mcpOptions) *mcpClient {
	t.Helper()
	return mcpConnect(t, &mcp.StreamableClientTransport{Endpoint: key.URL + "/mcp/" + server, HTTPClient: &http.Client{Transport: withBearer(key.Key)}}, o)
}

// mcpOverStdio runs `interlock mcp` with these arguments.
func mcpOverStdio(t *testing.T, env []string, o mcpOptions, args ...string) *mcpClient {
	t.Helper()
	cmd := command(t, env, append([]string{"mcp"}, args...)...)
	if testing.Verbose() {
		cmd.Stderr = os.Stderr
	}
	return mcpConnect(t, &mcp.CommandTransport{Command: cmd}, o)
}

func (c *mcpClient) tools() []string {
	c.t.Helper()
	var names []string
	for tool, err := range c.Tools(c.t.Context(), nil) {
		if err != nil {
			c.t.Fatal(err)
		}
		names = append(names, tool.Name)
	}
	slices.Sort(names)
	return names
}

// mcpResult adds assertions.
type mcpResult struct {
	t *testing.T
	*mcp.CallToolResult
	text string
}

// call takes the arguments as names and values in turn.
func (c *mcpClient) call(tool string, pairs ...any) mcpResult {
	c.t.Helper()
	arguments := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[pair[0].(string)] = pair[1]
	}
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	r := mcpResult{t: c.t, CallToolResult: result}
	for _, block := range result.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			r.text += text.Text
		}
	}
	return r
}

func (r mcpResult) ok(parts ...string) mcpResult {
	r.t.Helper()
	if r.IsError {
		r.t.Fatalf("the call failed: %s", r.text)
	}
	contains(r.t, r.text, parts...)
	return r
}

func (r mcpResult) fails(parts ...string) {
	r.t.Helper()
	if !r.IsError {
		r.t.Fatalf("the call went through: %s", r.text)
	}
	contains(r.t, r.text, parts...)
}

// pending gives the id of the approval that the call waits for.
func (r mcpResult) pending() string {
	r.t.Helper()
	r.fails("pending approval")
	return r.Meta[mcpguard.MetaKey].(map[string]any)["approval"].(map[string]any)["id"].(string)
}

func (tn *tenant) approveID(id string) {
	tn.t.Helper()
	must(tn.t, tn.key("boss", api.Approver), api.AnswerApproval, api.Answer{ID: id, Decision: "approve"})
}

func spelled(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in %q", part, text)
		}
	}
}

// stubServer is a remote MCP server that notes what reaches it.
type stubServer struct {
	*mcp.Server
	url string

	mu      sync.Mutex
	calls   map[string]int
	headers []http.Header
}

func newStubServer(t *testing.T, instructions string) *stubServer {
	s := &stubServer{calls: map[string]int{}, Server: mcp.NewServer(&mcp.Implementation{Name: "stub"}, &mcp.ServerOptions{Instructions: instructions})}
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s.Server }, &mcp.StreamableHTTPOptions{Stateless: true})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.headers = append(s.headers, r.Header)
		s.mu.Unlock()
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		// The gateway keeps a stream open, and would open it again.
		_ = server.Config.Close()
	})
	s.url = server.URL
	return s
}

// offer adds a tool. With no answer, it says "done".
func (s *stubServer) offer(tool mcp.Tool, answer *mcp.CallToolResult) {
	if tool.InputSchema == nil {
		tool.InputSchema = map[string]any{"type": "object"}
	}
	if answer == nil {
		answer = textResult("done")
	}
	s.AddTool(&tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.count(tool.Name)
		copied := *answer
		return &copied, nil
	})
}

func textResult(text string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

func (s *stubServer) count(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[name]++
}

func (s *stubServer) ran(name string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[name]
}

// policy names the server "shop", before the rest.
func (s *stubServer) policy(rest string) string {
	return fmt.Sprintf("servers: {shop: {url: %q}}\n%s", s.url, rest)
}
