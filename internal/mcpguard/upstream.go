package mcpguard

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

const (
	maxTools = 1000
	// connectTimeout allows for a runtime that starts slowly.
	connectTimeout = time.Minute
	listTimeout    = 30 * time.Second
	probeTimeout   = 5 * time.Second
)

var self = &mcp.Implementation{Name: "interlock", Version: "1"}

// Upstream is a connection to the guarded server.
type Upstream struct {
	*mcp.ClientSession
	// These are signalled when the server announces another list.
	toolsChanged, promptsChanged, resourcesChanged chan struct{}
	// stale is set until the changed tools have been read.
	stale atomic.Bool

	lastToken atomic.Int64
	progress  sync.Map // token to func(progress, total float64)
}

// Connect opens a session in the newest revision that the server speaks. It
// offers the server nothing of the client's: sampling would reach the model, and
// elicitation the user, unjudged, and roots would replace the folders that the
// operator gave. The transport is a [Pipe], or has a [Verbatim] HTTP client.
func Connect(ctx context.Context, transport mcp.Transport) (*Upstream, error) {
	u := &Upstream{toolsChanged: make(chan struct{}, 1), promptsChanged: make(chan struct{}, 1), resourcesChanged: make(chan struct{}, 1)}
	client := mcp.NewClient(self, &mcp.ClientOptions{
		Capabilities:   &mcp.ClientCapabilities{},
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(ctx context.Context, r *mcp.ToolListChangedRequest) {
			u.stale.Store(true)
			signal[*mcp.ToolListChangedRequest](u.toolsChanged)(ctx, r)
		},
		PromptListChangedHandler:   signal[*mcp.PromptListChangedRequest](u.promptsChanged),
		ResourceListChangedHandler: signal[*mcp.ResourceListChangedRequest](u.resourcesChanged),
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			token, _ := n.Params.ProgressToken.(string)
			if report, ok := u.progress.Load(token); ok {
				report.(func(progress, total float64))(n.Params.Progress, n.Params.Total)
			}
		},
	})
	client.AddSendingMiddleware(limitProbe, keepDigits)
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var err error
	if u.ClientSession, err = client.Connect(ctx, transport, nil); err != nil {
		return nil, err
	}
	return u, nil
}

// limitProbe lets the SDK go on to the older handshake with a server that
// ignores the requests it does not know.
func limitProbe(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "server/discover" {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, probeTimeout)
			defer cancel()
		}
		return next(ctx, method, request)
	}
}

// capabilities is never nil.
func (u *Upstream) capabilities() *mcp.ServerCapabilities {
	if c := u.InitializeResult().Capabilities; c != nil {
		return c
	}
	return &mcp.ServerCapabilities{}
}

// Offered is a tool, and its definition for a pin.
type Offered struct {
	Tool *mcp.Tool
	Definition
}

// Offered lists the server's tools. Of two with one name, the first counts.
func (u *Upstream) Offered(ctx context.Context) ([]Offered, error) {
	if u.capabilities().Tools == nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var offered []Offered
	seen, count := map[string]bool{}, 0
	for tool, err := range u.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if count++; count > maxTools {
			return nil, fmt.Errorf("it offers more than %d tools", maxTools)
		}
		encoded, err := json.Marshal(tool)
		value, decodeErr := jsonv.Decode(encoded)
		if err != nil || decodeErr != nil {
			slog.Warn("a tool is left out: its definition repeats a key, or nests too deep", "position", count)
			continue
		}
		if !seen[tool.Name] {
			offered = append(offered, Offered{tool, Definition{Name: tool.Name, JSON: jsonv.Canonical(value)}})
		}
		seen[tool.Name] = true
	}
	return offered, nil
}

// follow has the progress of a call reported until stop is called. The server's
// words about it are dropped, since nothing screens them.
func (u *Upstream) follow(params *mcp.CallToolParams, report func(progress, total float64)) (stop func()) {
	token := fmt.Sprint("call-", u.lastToken.Add(1))
	params.SetProgressToken(token)
	u.progress.Store(token, report)
	return func() { u.progress.Delete(token) }
}
