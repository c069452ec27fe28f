package mcpguard

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// serveByHand is a server with no SDK. It ignores all that it has no answer to.
func serveByHand(conn io.ReadWriter, answers map[string]string) {
	for requests := json.NewDecoder(conn); ; {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if requests.Decode(&request) != nil {
			return
		}
		if answer, ok := answers[request.Method]; ok {
			_, _ = fmt.Fprintf(conn, `{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request.ID, answer)
		}
	}
}

func TestAServerWrittenByHandIsGuarded(t *testing.T) {
	ours, theirs := net.Pipe()
	go serveByHand(theirs, map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "small"}}`,
		"tools/list": `{"tools": [{"name": "none"}, {"name": "empty", "inputSchema": {}}, {"name": "list", "inputSchema": {"type": "array"}}]}`,
	})
	upstream, err := Connect(t.Context(), &mcp.IOTransport{Reader: ours, Writer: ours})
	if err != nil {
		t.Fatal(err)
	}
	defer upstream.Close()
	guard, err := New(t.Context(), nil, upstream)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"none": true, "empty": true, "list": false} {
		if tool, err := guard.definition(t.Context(), name); err != nil || (tool.JSON != "") != want {
			t.Errorf("%s: got %q, %v; want it served: %t", name, tool.JSON, err, want)
		}
	}
}
