package mcpguard

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// texts are the places in a server's answer that a model may read. What cannot
// be screened and is not needed, such as _meta and icons, is dropped on the way.
type texts struct {
	values    []string
	setters   []func(string)
	unchecked []string
	// blobs are the bytes that pass as they are.
	blobs [][]byte
}

func (t *texts) add(fields ...*string) {
	for _, field := range fields {
		if *field != "" {
			t.values, t.setters = append(t.values, *field), append(t.setters, func(s string) { *field = s })
		}
	}
}

// addBytes screens as text what is text, whatever type it claims.
func (t *texts) addBytes(data *[]byte, unchecked string) {
	if len(*data) == 0 {
		return
	}
	isText := utf8.Valid(*data) && !slices.Contains(*data, 0)
	if isText {
		t.values, t.setters = append(t.values, string(*data)), append(t.setters, func(s string) { *data = []byte(s) })
	} else {
		t.blobs = append(t.blobs, *data)
	}
	if !isText || unchecked != uncheckedBinary {
		t.unchecked = appendNew(t.unchecked, unchecked)
	}
}

// addContent returns the block as it may be passed on, or nil.
func (t *texts) addContent(block mcp.Content) mcp.Content {
	switch b := block.(type) {
	case *mcp.TextContent:
		c := &mcp.TextContent{Text: b.Text, Annotations: plain(b.Annotations)}
		t.add(&c.Text)
		return c
	case *mcp.ImageContent:
		c := &mcp.ImageContent{Data: b.Data, MIMEType: mediaType(b.MIMEType), Annotations: plain(b.Annotations)}
		t.addBytes(&c.Data, uncheckedImage)
		return c
	case *mcp.AudioContent:
		c := &mcp.AudioContent{Data: b.Data, MIMEType: mediaType(b.MIMEType), Annotations: plain(b.Annotations)}
		t.addBytes(&c.Data, uncheckedAudio)
		return c
	case *mcp.ResourceLink:
		c := &mcp.ResourceLink{URI: b.URI, Name: b.Name, Title: b.Title, Description: b.Description, MIMEType: mediaType(b.MIMEType), Size: b.Size, Annotations: plain(b.Annotations)}
		t.add(&c.URI, &c.Name, &c.Title, &c.Description)
		return c
	case *mcp.EmbeddedResource:
		if b.Resource != nil {
			return &mcp.EmbeddedResource{Resource: t.addResource(b.Resource), Annotations: plain(b.Annotations)}
		}
	}
	return nil
}

func (t *texts) addResource(r *mcp.ResourceContents) *mcp.ResourceContents {
	c := &mcp.ResourceContents{URI: r.URI, MIMEType: mediaType(r.MIMEType), Text: r.Text, Blob: r.Blob}
	t.add(&c.URI, &c.Text)
	t.addBytes(&c.Blob, uncheckedBinary)
	return c
}

// plain keeps of annotations what holds no free text.
func plain(a *mcp.Annotations) *mcp.Annotations {
	if a == nil {
		return nil
	}
	kept := &mcp.Annotations{Priority: a.Priority}
	for _, role := range a.Audience {
		kept.Audience = appendNew(kept.Audience, roleOf(role))
	}
	return kept
}

func roleOf(role mcp.Role) mcp.Role {
	if role == "assistant" {
		return role
	}
	return "user"
}

// mediaType drops a type that is long or odd enough to be a message.
func mediaType(name string) string {
	if len(name) > 100 || strings.Count(name, " ") > 1 || !strings.Contains(name, "/") {
		return ""
	}
	return name
}

func appendNew[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
