package main

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tools are the kinds of call that are timed.
var tools = []struct {
	name, effect string
	bytes        int
}{{"read_small", "read", 200}, {"read_large", "read", 32 << 10}, {"write_small", "write", 200}}

// newServer does no work, so that all of the difference is Interlock's.
func newServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	for _, tool := range tools {
		text := prose(tool.bytes)
		server.AddTool(&mcp.Tool{Name: tool.name, InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	return server
}

func prose(size int) string {
	var text strings.Builder
	for n := 1; text.Len() < size; n++ {
		fmt.Fprintf(&text, "Parcel %d left the warehouse on Monday, and should reach the customer within three days.\n", n)
	}
	return text.String()
}

func newHandler() http.Handler {
	server := newServer()
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})
}

// policyFor names each tool twice: for the remote server, and for the one on stdio.
func policyFor(url string) string {
	text := fmt.Sprintf("version: 1\nlimits: {tool_calls: 1000000}\nservers: {remote: {url: %q}}\ntools:\n", url)
	for _, tool := range tools {
		text += fmt.Sprintf("  %[1]s: {effect: %[2]s, risk: low}\n  remote.%[1]s: {effect: %[2]s, risk: low, server: remote}\n", tool.name, tool.effect)
	}
	return text
}
