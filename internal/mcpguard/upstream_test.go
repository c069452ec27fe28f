package mcpguard

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/provenance"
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

func guardByHand(t *testing.T, gate Gate, tools string) *Guard {
	ours, theirs := net.Pipe()
	go serveByHand(theirs, map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "small"}}`,
		"tools/list": `{"tools": [` + tools + `]}`,
	})
	upstream, err := Connect(t.Context(), Pipe(ours, ours, ours))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = upstream.Close() })
	guard, err := New(t.Context(), gate, upstream)
	if err != nil {
		t.Fatal(err)
	}
	return guard
}

func TestAServerWrittenByHandIsGuarded(t *testing.T) {
	synctest.Test(t, testAServerWrittenByHand) // it leaves the first request unanswered
}

func testAServerWrittenByHand(t *testing.T) {
	guard := guardByHand(t, nil, `{"name": "none"}, {"name": "empty", "inputSchema": {}}, {"name": "list", "inputSchema": {"type": "array"}}, `+
		`null, {"name": "twice", "inputSchema": {"title": "a", "title": "b"}}`)
	for name, want := range map[string]bool{"none": true, "empty": true, "list": false, "twice": false} {
		if tool, err := guard.definition(t.Context(), name); err != nil || (tool.JSON != "") != want {
			t.Errorf("%s: got %q, %v; want it served: %t", name, tool.JSON, err, want)
		}
	}
}

// switchGate shows the one tool once it is open.
type switchGate struct {
	Gate
	open atomic.Bool
}

func (g *switchGate) Offer(context.Context, Offer) (Shown, error) {
	if !g.open.Load() {
		return Shown{}, nil
	}
	return Shown{Effects: map[string]provenance.Effect{"look": provenance.Read}}, nil
}

func TestAClientHearsThatAToolIsNoLongerWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, notices := &switchGate{}, atomic.Int32{}
		guard := guardByHand(t, gate, `{"name": "look"}`)
		ours, theirs := mcp.NewInMemoryTransports()
		go func() { _ = guard.Server.Run(t.Context(), ours) }()
		options := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { notices.Add(1) }}
		session, err := mcp.NewClient(self, options).Connect(t.Context(), theirs, nil)
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		for want := range 2 {
			heard := int(notices.Load())
			list, err := session.ListTools(t.Context(), nil)
			if time.Sleep(3 * listLife); err != nil || len(list.Tools) != want || heard != want || int(notices.Load()) != want {
				t.Fatalf("got %v, %v and %d notices; want %d tools and notices", list, err, notices.Load(), want)
			}
			gate.open.Store(true)
			time.Sleep(3 * listLife)
		}
	})
}
