package gateway

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/step"
)

const (
	// How many links a gateway keeps, and how many of them may be processes.
	maxLinks, maxLocalLinks = 4096, 64
	// maxSessions is how many sessions of older clients one link keeps.
	maxSessions = 64
	idleLink    = 15 * time.Minute
	// restAfterFailure keeps a server that cannot start from being started without end.
	restAfterFailure = 2 * time.Second
)

// link is one caller's connection to one server. Callers share none, because a
// server may keep state.
type link struct {
	key   string
	local bool
	end   context.CancelFunc
	// ready is closed once err or the rest is set.
	ready chan struct{}
	err   error
	guard *mcpguard.Guard
	// Of the two that keep no session, plain answers in one piece, which is quicker.
	plain, streaming, sessions http.Handler

	// These are under the lock of links.
	users    int
	lastUsed time.Time
}

func (l *link) hasRoom() bool { return len(slices.Collect(l.guard.Server.Sessions())) < maxSessions }

// notify serves the stream on which an older client with no session hears that a
// list has changed. It can ask nothing there, so any replica will do.
func (l *link) notify(w http.ResponseWriter, r *http.Request) error {
	stream := &mcp.StreamableServerTransport{}
	session, err := l.guard.Server.Connect(r.Context(), stream, nil)
	if err != nil {
		return err
	}
	defer session.Close()
	stream.ServeHTTP(w, r)
	return nil
}

// links are those that are open, by caller and by the server as the policy has it.
type links struct {
	mu      sync.Mutex
	open    map[string]*link
	closed  bool
	running sync.WaitGroup
}

// get finds or makes a link, which must be released.
func (ls *links) get(ctx context.Context, gate *mcpGate, server *policy.Server) (*link, error) {
	key, err := json.Marshal([]any{gate.Caller, gate.confirms, gate.origin.Server, server}, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	ls.mu.Lock()
	l := ls.open[string(key)]
	if l == nil {
		l = &link{key: string(key), local: len(server.Command) > 0, ready: make(chan struct{})}
		if ls.closed || !ls.makeRoom(l.local) {
			ls.mu.Unlock()
			return nil, api.Errorf(http.StatusServiceUnavailable, "this gateway has as many MCP servers in use as it can keep")
		}
		var life context.Context
		life, l.end = context.WithCancel(context.Background())
		ls.open[l.key] = l
		ls.running.Go(func() { ls.run(life, l, gate, server) })
	}
	l.users++
	ls.mu.Unlock()
	select {
	case <-l.ready:
		err = l.err
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		ls.release(l)
	}
	return l, err
}

func (ls *links) release(l *link) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l.users, l.lastUsed = l.users-1, time.Now()
}

// makeRoom ends the link that has been idle longest, if there are too many.
func (ls *links) makeRoom(local bool) bool {
	alike, limit := slices.DeleteFunc(slices.Collect(maps.Values(ls.open)), func(l *link) bool { return l.local != local }), maxLinks
	if local {
		limit = maxLocalLinks
	}
	if len(alike) < limit {
		return true
	}
	idle := slices.DeleteFunc(alike, func(l *link) bool { return l.users > 0 })
	if len(idle) > 0 {
		ls.drop(slices.MinFunc(idle, func(a, b *link) int { return a.lastUsed.Compare(b.lastUsed) }))
	}
	return len(idle) > 0
}

func (ls *links) drop(l *link) {
	if l.end(); ls.open[l.key] == l {
		delete(ls.open, l.key)
	}
}

// run is a link's life. Once its server has gone, the next request makes another.
func (ls *links) run(life context.Context, l *link, gate *mcpGate, server *policy.Server) {
	drop := func() {
		ls.mu.Lock()
		defer ls.mu.Unlock()
		ls.drop(l)
	}
	upstream, err := gate.dial(life, server)
	if err == nil {
		context.AfterFunc(life, func() { _ = upstream.Close() })
		l.guard, err = mcpguard.New(life, gate, upstream)
	}
	if err != nil {
		if l.err = err; api.StatusOf(err) == 0 {
			slog.Warn("an MCP server cannot be used", "server", gate.origin.Server, "error", scrubbed(err))
			l.err = api.Errorf(http.StatusBadGateway, "the MCP server could not be started or reached; the gateway's log has the cause")
		}
		close(l.ready)
		select {
		case <-life.Done():
		case <-time.After(restAfterFailure):
		}
		drop()
		return
	}
	l.plain = handlerOf(l.guard, mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	l.streaming = handlerOf(l.guard, mcp.StreamableHTTPOptions{Stateless: true})
	l.sessions = handlerOf(l.guard, mcp.StreamableHTTPOptions{SessionTimeout: time.Hour})
	close(l.ready)
	_ = upstream.Wait()
	drop()
	// The calls that were under way first get their answers.
	time.AfterFunc(bus.StepTimeout, func() {
		for session := range l.guard.Server.Sessions() {
			_ = session.Close()
		}
	})
}

func handlerOf(guard *mcpguard.Guard, options mcp.StreamableHTTPOptions) http.Handler {
	options.MaxRequestBodyBytes, options.PropagateRequestCancellation = step.MaxSize, true
	// Origin and token are checked; the Host may be a proxy's public name.
	options.DisableLocalhostProtection = true
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return guard.Server }, &options)
}

// tend ends the links that are idle, and at last all of them.
func (ls *links) tend(ctx context.Context) {
	for tick := time.Tick(time.Minute); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
		}
		ls.mu.Lock()
		ls.closed = ctx.Err() != nil
		for _, l := range ls.open {
			if ls.closed || l.users == 0 && time.Since(l.lastUsed) > idleLink {
				ls.drop(l)
			}
		}
		ls.mu.Unlock()
	}
	ls.running.Wait()
}
