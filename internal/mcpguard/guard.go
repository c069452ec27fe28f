package mcpguard

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/events"
)

// Our error codes are outside the range that JSON-RPC keeps for itself.
const (
	codeRefused     = 4030
	codeUnavailable = 5030
)

// Guard serves what its upstream offers, as far as its gate allows.
type Guard struct {
	// Server is what clients connect to.
	Server *mcp.Server

	gate     Gate
	upstream *Upstream
	// shown is nil until a client has listed the tools.
	shown atomic.Pointer[Shown]

	mu       sync.Mutex
	tools    []Offered
	byName   map[string]Definition
	listedAt time.Time
}

// New makes a guard, which follows the upstream's lists until ctx ends.
func New(ctx context.Context, gate Gate, upstream *Upstream) (*Guard, error) {
	g := &Guard{gate: gate, upstream: upstream}
	offers := &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}}
	if upstream.capabilities().Resources != nil {
		offers.Resources = &mcp.ResourceCapabilities{ListChanged: true}
	}
	if upstream.capabilities().Prompts != nil {
		offers.Prompts = &mcp.PromptCapabilities{ListChanged: true}
	}
	g.Server = mcp.NewServer(self, &mcp.ServerOptions{
		Capabilities: offers,
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { *c = private },
	})
	g.Server.AddReceivingMiddleware(g.intercept)
	if _, err := g.refresh(ctx); err != nil {
		return nil, err
	}
	go g.watch(ctx)
	return g, nil
}

// private is how everything may be cached: it was judged for one caller, just now.
var private = mcp.Cacheable{CacheScope: "private"}

// intercept answers the requests that the SDK would answer from fixed lists.
// Whatever is not named here never reaches the upstream.
func (g *Guard) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch r := request.(type) {
		case *mcp.CallToolRequest:
			if tool, err := g.definition(ctx, r.Params.Name); err != nil {
				return nil, err
			} else if tool.JSON == "" {
				return nil, g.callUnknown(ctx, r)
			}
		case *mcp.ListToolsRequest:
			return g.listTools(ctx)
		case *mcp.ListResourcesRequest:
			return g.listResources(ctx, r.Params)
		case *mcp.ListResourceTemplatesRequest:
			return g.listTemplates(ctx, r.Params)
		case *mcp.ListPromptsRequest:
			return g.listPrompts(ctx, r.Params)
		case *mcp.ReadResourceRequest:
			return g.readResource(ctx, r)
		case *mcp.GetPromptRequest:
			return g.getPrompt(ctx, r)
		}
		result, err := next(ctx, method, request)
		switch r := result.(type) {
		case *mcp.CallToolResult:
			if err == nil && !r.NeedsInput() {
				return flatten(r, request.(*mcp.CallToolRequest).ProtocolVersion()), nil
			}
		case *mcp.InitializeResult:
			r.Instructions = g.instructions(ctx)
		case *mcp.DiscoverResult:
			r.Instructions = g.instructions(ctx)
		}
		return result, err
	}
}

// unavailable is the error for a step that got no verdict.
func unavailable(err error) error {
	cause := "it cannot be reached"
	if problem, ok := errors.AsType[*events.Problem](err); ok {
		cause = problem.Detail
	}
	return &jsonrpc.Error{Code: codeUnavailable, Message: "Interlock gave no verdict: " + cause}
}

// errUpstream quotes nothing, since a server's errors are text like any other.
var errUpstream = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "The MCP server gave no usable answer."}

// explain puts a verdict's reasons into words for the model.
func explain(lead string, v events.Verdict) string {
	var text strings.Builder
	text.WriteString(lead)
	for _, reason := range v.Reasons {
		text.WriteString("\n- " + string(reason.Code) + ": " + reason.Message)
	}
	return text.String()
}

// note is what a program may read of a verdict, under MetaKey in a result's _meta.
type note struct {
	Decision  events.Decision  `json:"decision"`
	Reasons   []events.Reason  `json:"reasons,omitempty"`
	Approval  *events.Approval `json:"approval,omitempty"`
	Findings  []string         `json:"findings,omitempty"`
	Unchecked []string         `json:"unchecked,omitempty"`
	Record    string           `json:"record,omitempty"`
}

// MetaKey is where a result's _meta has the verdict.
const MetaKey = "interlock/verdict"

func metaOf(v events.Verdict) mcp.Meta {
	n := note{Decision: v.Decision, Reasons: v.Reasons, Approval: v.Approval, Unchecked: v.Unchecked, Record: v.Record}
	for _, finding := range v.Findings {
		n.Findings = appendNew(n.Findings, finding.Type)
	}
	return mcp.Meta{MetaKey: n}
}
