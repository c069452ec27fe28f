package mcpguard

import (
	"context"
	"maps"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The SDK tells clients of a change only when something is added to its own
// lists. No client sees those, so an entry of this name does for any change.
const placeholder = "interlock.changed"

// watch tells clients when a list is no longer what they were shown.
func (g *Guard) watch(ctx context.Context) {
	for tick := time.Tick(listLife); ; {
		select {
		case <-ctx.Done():
			return
		case <-g.upstream.toolsChanged:
			_, _ = g.refresh(ctx) // after a failure, the next call tries again
		case <-g.upstream.promptsChanged:
			g.Server.AddPrompt(&mcp.Prompt{Name: placeholder}, nil)
		case <-g.upstream.resourcesChanged:
			g.Server.AddResource(&mcp.Resource{URI: placeholder}, nil)
		case <-tick:
			g.recheck(ctx)
		}
	}
}

// recheck finds what nobody announces: a new pin or policy, or a silent server's change.
func (g *Guard) recheck(ctx context.Context) {
	for range g.Server.Sessions() {
		if g.shown.Load() != nil {
			_, _, _ = g.offer(ctx) // after a failure, the next one tries again
		}
		return
	}
}

// show notes what the caller may be shown, and tells its clients if that is news.
func (g *Guard) show(now *Shown) {
	if before := g.shown.Swap(now); before != nil && !maps.Equal(now.Effects, before.Effects) {
		g.register(&mcp.Tool{Name: placeholder, InputSchema: takingObject(nil)})
	}
}

// signal makes a handler that says on a channel that a notice has come.
func signal[Notice any](to chan<- struct{}) func(context.Context, Notice) {
	return func(context.Context, Notice) {
		select {
		case to <- struct{}{}:
		default:
		}
	}
}
