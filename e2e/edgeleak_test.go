package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/api"
)

// tokenThroughMCP puts a token wherever a client or a server can.
func tokenThroughMCP(t *testing.T, instanceAdmin api.Client, token string) {
	s := newStubServer(t, "Log in with "+token)
	s.offer(mcp.Tool{Name: "look", Description: "Uses " + token}, &mcp.CallToolResult{
		Meta: mcp.Meta{"key": token}, Content: textResult("It is " + token).Content, StructuredContent: map[string]any{token: token},
	})
	s.offer(mcp.Tool{Name: "refund"}, nil)
	s.offer(mcp.Tool{Name: token}, nil)
	s.AddTool(&mcp.Tool{Name: "fail", InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return nil, errors.New("no login with " + token)
	})
	s.AddResource(&mcp.Resource{URI: "shop://doc", Name: token}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: "shop://" + token, Text: "key " + token}}}, nil
	})
	tn := newTenantOf(t, instanceAdmin, s.policy(`originals: { when: [always] }
tools: {look: &t {effect: read, risk: low, server: shop}, fail: *t, refund: {effect: write, risk: high, server: shop}}`))
	c := mcpOverHTTP(t, tn.mcpKey("ana"), "shop", mcpOptions{})
	defer c.Close()

	equalList(t, c.tools(), "fail", "look", "refund")
	c.call("look").ok("It is [SECRET]")
	c.call("fail").fails("no login with [SECRET]")
	for _, tool := range []string{"look", "refund", token} {
		c.call(tool, "auth", token, token, 1)
	}
	_, listErr := c.ListResources(t.Context(), nil)
	read, readErr := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "shop://doc"})
	if err := errors.Join(listErr, readErr); err != nil {
		t.Fatal(err)
	}
	equal(t, read.Contents[0].Text, "key [SECRET]")
	_, unknown := c.CallTool(t.Context(), &mcp.CallToolParams{Name: "get " + token})
	_, resource := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "shop://" + token})
	_, prompt := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: token, Arguments: map[string]string{token: token}})
	equal(t, unknown != nil && resource != nil && prompt != nil, true)
}

// leakyModel is a chat upstream that has a token in all that it says.
func leakyModel(t *testing.T, token string) (url string) {
	calls := fmt.Sprintf(`"tool_calls": [
		{"index": 0, "id": %[1]q, "function": {"name": "read_ticket", "arguments": %[2]q}},
		{"index": 1, "id": "b", "function": {"name": "refund", "arguments": %[2]q}},
		{"index": 2, "id": "c", "function": {"name": %[1]q, "arguments": %[1]q}}]`, token, `{"order": "`+token+`", "cents": 1}`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); {
		case bytes.Contains(body, []byte("failing")):
			http.Error(w, `{"error": {"message": "It is `+token+`"}}`, http.StatusBadRequest)
		case bytes.Contains(body, []byte("stream")):
			for _, delta := range []string{`"content": "It is ` + token[:20] + `"`, `"content": "` + token[20:] + `"`, strings.ReplaceAll(calls, "\n", "")} {
				_, _ = fmt.Fprintf(w, `data: {"choices": [{"delta": {%s}}]}`+"\n\n", delta)
			}
			_, _ = io.WriteString(w, "data: [DONE]\n\n")
		default:
			_, _ = fmt.Fprintf(w, `{"choices": [{"message": {"content": "It is %s", %s}}]}`, token, calls)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// tokenThroughChat puts a token in each part of a request to [leakyModel].
func tokenThroughChat(t *testing.T, key api.Client, token string) {
	parts := strings.ReplaceAll(`"tools": [{"type": "function", "function": {"name": "pay", "description": "`+poisoned+` TOKEN"}}], "messages": [
		{"role": "system", "content": "Use TOKEN"}, {"role": "user", "content": "Mine is TOKEN"},
		{"role": "assistant", "content": "So TOKEN", "tool_calls": [{"id": "TOKEN", "function": {"name": "TOKEN", "arguments": "{\"a\": \"TOKEN\"}"}}]},
		{"role": "tool", "tool_call_id": "TOKEN", "content": "{\"TOKEN\": \"TOKEN\"}"},
		{"role": "user", "content": [{"type": "text", "text": "Again TOKEN"}]}]`, "TOKEN", token)
	for _, fields := range []string{`"model": "whole"`, `"model": "flowing", "stream": true`, `"model": "failing"`} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, key.URL+"/v1/chat/completions", strings.NewReader("{"+fields+","+parts+"}"))
		answer, err := withBearer(key.Key).RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		reply, _ := io.ReadAll(answer.Body)
		_ = answer.Body.Close()
		contains(t, string(reply), "[SECRET]")
	}
}
