package mcpguard

import (
	"context"
	"log/slog"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/provenance"
)

// listLife is how long a call relies on the last list, for a server that changes
// its tools without saying so. The model is only ever shown a fresh one.
const listLife = 30 * time.Second

// refresh reads the upstream's tools, and registers them so that the SDK checks
// their headers and tells clients of a change.
func (g *Guard) refresh(ctx context.Context) ([]Offered, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	err := g.refreshLocked(ctx)
	return g.tools, err
}

func (g *Guard) refreshLocked(ctx context.Context) error {
	g.upstream.stale.Store(false)
	offered, err := g.upstream.Offered(ctx)
	if err != nil {
		g.listedAt = time.Time{}
		return errUpstream
	}
	before := g.byName
	g.tools, g.byName, g.listedAt = nil, map[string]Definition{}, time.Now()
	for _, tool := range offered {
		if before[tool.Name] == tool.Definition || g.register(tool.Tool) {
			g.tools, g.byName[tool.Name] = append(g.tools, tool), tool.Definition
			delete(before, tool.Name)
		}
	}
	for gone := range before {
		g.Server.RemoveTools(gone)
	}
	return nil
}

// register reports whether the SDK took the tool. It panics at one that breaks
// the protocol's rules, which must not take the others with it.
func (g *Guard) register(tool *mcp.Tool) (taken bool) {
	defer func() { _ = recover() }()
	g.Server.AddTool(tool, g.call)
	return true
}

// definition has no JSON if the upstream offers no such tool.
func (g *Guard) definition(ctx context.Context, name string) (Definition, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.upstream.stale.Load() || time.Since(g.listedAt) > listLife {
		if err := g.refreshLocked(ctx); err != nil {
			return Definition{}, err
		}
	}
	return Definition{Name: name, JSON: g.byName[name].JSON}, nil
}

// offer gives the upstream's tools, and which of them the caller may be shown.
func (g *Guard) offer(ctx context.Context) ([]Offered, Shown, error) {
	tools, err := g.refresh(ctx)
	if err != nil {
		return nil, Shown{}, err
	}
	var offer Offer
	for _, tool := range tools {
		offer.Tools = append(offer.Tools, tool.Definition)
	}
	shown, err := g.gate.Offer(ctx, offer)
	if err != nil {
		return nil, shown, unavailable(err)
	}
	g.show(&shown)
	return tools, shown, nil
}

func (g *Guard) listTools(ctx context.Context) (mcp.Result, error) {
	tools, shown, err := g.offer(ctx)
	if err != nil {
		return nil, err
	}
	for name, why := range shown.Withheld {
		slog.Warn("a tool is withheld", "tool", name, "why", why) // the policy has this name
	}
	list := &mcp.ListToolsResult{Cacheable: private, Tools: []*mcp.Tool{}}
	for _, tool := range tools {
		if effect, ok := shown.Effects[tool.Name]; ok {
			list.Tools = append(list.Tools, annotated(masked(*tool.Tool, shown.Masked), effect))
		}
	}
	return list, nil
}

// masked keeps the tool's name, which is the policy's.
func masked(tool mcp.Tool, masks map[string]string) mcp.Tool {
	if len(masks) == 0 {
		return tool
	}
	encoded, _ := json.Marshal(tool) // as it was for its pin
	encoded, _ = normal.Rewrite(encoded, func(s normal.String) string {
		if mask, ok := masks[s.Text]; ok && !s.Number {
			return mask
		}
		return s.Text
	})
	var shown struct {
		mcp.Tool
		Input  jsontext.Value `json:"inputSchema"`
		Output jsontext.Value `json:"outputSchema"`
	}
	_ = json.Unmarshal(encoded, &shown, lenient) // only strings have changed
	if shown.Name, shown.InputSchema = tool.Name, shown.Input; shown.Output != nil {
		shown.OutputSchema = shown.Output
	}
	return shown.Tool
}

// annotated puts the policy's word in place of the server's, since clients skip
// their own questions for a tool that claims only to read.
func annotated(tool mcp.Tool, effect provenance.Effect) *mcp.Tool {
	hints := mcp.ToolAnnotations{ReadOnlyHint: !effect.Writes()}
	if tool.Annotations != nil {
		hints.Title = tool.Annotations.Title
	}
	tool.Annotations = &hints
	return &tool
}
