package mcpguard

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Lists are copied, because the SDK may keep the server's answer for the next
// request, and screening writes in place.

func (g *Guard) listResources(ctx context.Context, asked *mcp.ListResourcesParams) (mcp.Result, error) {
	params := &mcp.ListResourcesParams{}
	if asked != nil {
		params.Cursor = asked.Cursor
	}
	list, err := g.upstream.ListResources(ctx, params)
	if err != nil {
		return nil, g.passOn(ctx, Listing, "resources", err)
	}
	result, t := &mcp.ListResourcesResult{Cacheable: private, NextCursor: list.NextCursor}, &texts{}
	result.Resources = copyEach(list.Resources, func(r *mcp.Resource) {
		r.Meta, r.Icons, r.Annotations, r.MIMEType = nil, nil, plain(r.Annotations), mediaType(r.MIMEType)
		t.add(&r.URI, &r.Name, &r.Title, &r.Description)
	})
	_, err = g.screen(ctx, Listing, "resources", t)
	return result, err
}

func (g *Guard) listTemplates(ctx context.Context, asked *mcp.ListResourceTemplatesParams) (mcp.Result, error) {
	params := &mcp.ListResourceTemplatesParams{}
	if asked != nil {
		params.Cursor = asked.Cursor
	}
	list, err := g.upstream.ListResourceTemplates(ctx, params)
	if err != nil {
		return nil, g.passOn(ctx, Listing, "templates", err)
	}
	result, t := &mcp.ListResourceTemplatesResult{Cacheable: private, NextCursor: list.NextCursor}, &texts{}
	result.ResourceTemplates = copyEach(list.ResourceTemplates, func(r *mcp.ResourceTemplate) {
		r.Meta, r.Icons, r.Annotations, r.MIMEType = nil, nil, plain(r.Annotations), mediaType(r.MIMEType)
		t.add(&r.URITemplate, &r.Name, &r.Title, &r.Description)
	})
	_, err = g.screen(ctx, Listing, "templates", t)
	return result, err
}

func (g *Guard) listPrompts(ctx context.Context, asked *mcp.ListPromptsParams) (mcp.Result, error) {
	params := &mcp.ListPromptsParams{}
	if asked != nil {
		params.Cursor = asked.Cursor
	}
	list, err := g.upstream.ListPrompts(ctx, params)
	if err != nil {
		return nil, g.passOn(ctx, Listing, "prompts", err)
	}
	result, t := &mcp.ListPromptsResult{Cacheable: private, NextCursor: list.NextCursor}, &texts{}
	result.Prompts = copyEach(list.Prompts, func(p *mcp.Prompt) {
		p.Meta, p.Icons = nil, nil
		t.add(&p.Name, &p.Title, &p.Description)
		p.Arguments = copyEach(p.Arguments, func(a *mcp.PromptArgument) { t.add(&a.Name, &a.Title, &a.Description) })
	})
	_, err = g.screen(ctx, Listing, "prompts", t)
	return result, err
}

func copyEach[T any](list []*T, edit func(*T)) []*T {
	copies := make([]*T, 0, len(list))
	for _, entry := range list {
		if entry != nil {
			copied := *entry
			edit(&copied)
			copies = append(copies, &copied)
		}
	}
	return copies
}
