package mcpguard

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/events"
)

// maxItems is how many items one context event takes.
const maxItems = 1000

// screen has the gate judge some texts, and puts its versions in their places.
func (g *Guard) screen(ctx context.Context, kind Kind, source string, t *texts) (all events.Verdict, err error) {
	for from := 0; from == 0 || from < len(t.values); from += maxItems {
		batch := t.values[from:min(from+maxItems, len(t.values))]
		v, err := g.gate.Read(ctx, Reading{Kind: kind, Source: source, Texts: batch, Unchecked: t.unchecked})
		switch {
		case err != nil:
			return v, unavailable(err)
		case !v.Allowed():
			return v, &jsonrpc.Error{Code: codeRefused, Message: explain("Interlock refused this.", v)}
		case len(v.Items) != len(batch):
			return v, &jsonrpc.Error{Code: codeRefused, Message: "Interlock withholds this: it holds data that the policy does not let pass."}
		}
		for i, item := range v.Items {
			t.setters[from+i](item.Text)
		}
		v.Findings = append(all.Findings, v.Findings...)
		all = v
	}
	return all, nil
}

func found(v events.Verdict, kind string) bool {
	return slices.ContainsFunc(v.Findings, func(f events.Finding) bool { return f.Type == kind })
}

// instructions go into the system prompt, so unlike other text they are dropped if flagged.
func (g *Guard) instructions(ctx context.Context) string {
	text, t := g.upstream.InitializeResult().Instructions, &texts{}
	if t.add(&text); text == "" {
		return ""
	}
	if v, err := g.screen(ctx, Instructions, "server", t); err != nil || found(v, "INJECTION") {
		return ""
	}
	return text
}

// clearRequest comes before a read, so that neither a secret nor anything under a
// kill switch reaches the server.
func (g *Guard) clearRequest(ctx context.Context, source string, words ...string) error {
	t := &texts{}
	for i := range words {
		t.add(&words[i])
	}
	v, err := g.screen(ctx, Request, source, t)
	if err == nil && found(v, "SECRET") && v.WouldDecide == "" {
		return &jsonrpc.Error{Code: codeRefused, Message: "Interlock refused this: the request holds a secret. Leave it out."}
	}
	return err
}

// passOn gives the server's own error, screened.
func (g *Guard) passOn(ctx context.Context, kind Kind, source string, err error) error {
	answer, ok := serversError(err)
	if !ok {
		return errUpstream
	}
	kept, t := &jsonrpc.Error{Code: answer.Code, Message: answer.Message}, &texts{}
	t.add(&kept.Message)
	if _, err := g.screen(ctx, kind, source, t); err != nil {
		return err
	}
	return kept
}

func (g *Guard) readResource(ctx context.Context, r *mcp.ReadResourceRequest) (mcp.Result, error) {
	uri, kind := r.Params.URI, Resource
	if strings.HasPrefix(uri, "skill://") {
		kind = Skill
	}
	if err := g.clearRequest(ctx, uri, uri); err != nil {
		return nil, err
	}
	read, err := g.upstream.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil || read.InputRequests != nil {
		return nil, g.passOn(ctx, Resource, uri, err)
	}
	result, t := complete[mcp.ReadResourceResult](r.ProtocolVersion()), &texts{}
	result.Cacheable, result.Contents = private, []*mcp.ResourceContents{}
	for _, contents := range read.Contents {
		if contents != nil {
			result.Contents = append(result.Contents, t.addResource(contents))
		}
	}
	v, err := g.screen(ctx, kind, uri, t)
	result.Meta = metaOf(v)
	return result, err
}

func (g *Guard) getPrompt(ctx context.Context, r *mcp.GetPromptRequest) (mcp.Result, error) {
	name, arguments := r.Params.Name, r.Params.Arguments
	words := []string{name}
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		words = append(words, key, arguments[key])
	}
	if err := g.clearRequest(ctx, name, words...); err != nil {
		return nil, err
	}
	prompt, err := g.upstream.GetPrompt(ctx, &mcp.GetPromptParams{Name: name, Arguments: arguments})
	if err != nil || prompt.InputRequests != nil {
		return nil, g.passOn(ctx, Prompt, name, err)
	}
	result, t := complete[mcp.GetPromptResult](r.ProtocolVersion()), &texts{}
	result.Description, result.Messages = prompt.Description, []*mcp.PromptMessage{}
	t.add(&result.Description)
	for _, message := range prompt.Messages {
		if message == nil {
			continue
		}
		if content := t.addContent(message.Content); content != nil {
			result.Messages = append(result.Messages, &mcp.PromptMessage{Role: roleOf(message.Role), Content: content})
		}
	}
	v, err := g.screen(ctx, Prompt, name, t)
	result.Meta = metaOf(v)
	return result, err
}

// CurrentRevision is the first that has no sessions, and marks results as complete.
const CurrentRevision = "2026-07-28"

// complete makes an empty result. The SDK lets only decoding set its type.
func complete[R any, P interface {
	*R
	UnmarshalJSON([]byte) error
}](revision string) P {
	result := P(new(R))
	if revision >= CurrentRevision {
		_ = result.UnmarshalJSON([]byte(`{"resultType":"complete"}`))
	}
	return result
}
