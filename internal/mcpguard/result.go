package mcpguard

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/step"
)

// maxPayload leaves room in an event for what goes around a result.
const maxPayload = step.MaxSize - 4<<10

// parts is a tool's result, taken apart for the gate. A lone part is sent as it
// is and several as a list, so a policy's field paths begin at the tool's own
// data. Structured content that only repeats the text is sent once.
type parts struct {
	texts
	result *mcp.CallToolResult
	// structured is the last part, if it is one.
	structured jsontext.Value
	// mirror is the text block that spells the structured content.
	mirror *mcp.TextContent
	// wrapper is the one key of structured content whose value is the one text.
	wrapper string
}

func takeApart(from *mcp.CallToolResult) *parts {
	p := &parts{result: &mcp.CallToolResult{IsError: from.IsError, Content: []mcp.Content{}}}
	structured, _ := from.StructuredContent.(jsontext.Value)
	for _, block := range from.Content {
		if text, ok := block.(*mcp.TextContent); ok && p.mirror == nil && spells(text.Text, structured) {
			p.mirror, structured = &mcp.TextContent{Annotations: plain(text.Annotations)}, jsontext.Value(text.Text)
			p.result.Content = append(p.result.Content, p.mirror)
		} else if kept := p.addContent(block); kept != nil {
			p.result.Content = append(p.result.Content, kept)
		}
	}
	var object map[string]string
	if structured != nil && p.mirror == nil && len(p.values) == 1 && json.Unmarshal(structured, &object) == nil && len(object) == 1 {
		if i := slices.IndexFunc(wrappers, func(key string) bool { return object[key] == p.values[0] }); i >= 0 {
			p.wrapper, structured = wrappers[i], nil
		}
	}
	p.structured = structured
	return p
}

// wrappers are the keys under which the usual SDKs repeat a text.
var wrappers = []string{"content", "result", "text"}

func spells(text string, structured jsontext.Value) bool {
	if structured == nil {
		return false
	}
	if text == string(structured) {
		return true
	}
	spelled, err := jsonv.Decode([]byte(text))
	if err != nil {
		return false
	}
	value, err := jsonv.Decode(structured)
	return err == nil && jsonv.Canonical(spelled) == jsonv.Canonical(value)
}

// standIn takes the place of a blob that structured content repeats.
func (p *parts) standIn(i int) (blob, standIn []byte) {
	return []byte(`"` + base64.StdEncoding.EncodeToString(p.blobs[i]) + `"`), fmt.Appendf(nil, `"(unchecked part %d)"`, i+1)
}

// payload is the result as the gate is to see it; nil if it has nothing to read.
func (p *parts) payload() (jsontext.Value, error) {
	list := make([]jsontext.Value, len(p.values), len(p.values)+1)
	size := 0
	for i, text := range p.values {
		list[i], _ = jsontext.AppendQuote(nil, text) // what is not UTF-8 is replaced
		size += len(list[i]) + 1
	}
	if structured := p.structured; structured != nil {
		for i := range p.blobs {
			blob, standIn := p.standIn(i)
			structured = bytes.ReplaceAll(structured, blob, standIn)
		}
		list, size = append(list, structured), size+len(structured)
	}
	switch {
	case size > maxPayload:
		return nil, step.TooLarge()
	case p.structured != nil && !p.structured.IsValid():
		return nil, errors.New("the structured content repeats a key")
	case len(list) == 0:
		return nil, nil
	case len(list) == 1:
		return list[0], nil
	}
	return json.Marshal(list)
}

// rebuild puts the screened payload back in its places.
func (p *parts) rebuild(screened []byte) (*mcp.CallToolResult, error) {
	count := len(p.values)
	if p.structured != nil {
		count++
	}
	if count == 0 {
		return p.result, nil
	}
	if screened == nil {
		return nil, errors.New("the verdict has no result")
	}
	list := []jsontext.Value{screened}
	if count > 1 {
		list = nil
		_ = json.Unmarshal(screened, &list) // what is no list has no parts
	}
	if len(list) != count {
		// The policy's expose key has left too little of the shape.
		return &mcp.CallToolResult{IsError: p.result.IsError, Content: []mcp.Content{&mcp.TextContent{Text: string(screened)}}}, nil
	}
	for i, set := range p.setters {
		var text string
		if json.Unmarshal(list[i], &text) != nil {
			text = string(list[i])
		}
		if set(text); p.wrapper != "" {
			p.result.StructuredContent = map[string]string{p.wrapper: text}
		}
	}
	if p.structured != nil {
		structured := list[count-1]
		for i := range p.blobs {
			blob, standIn := p.standIn(i)
			structured = bytes.ReplaceAll(structured, standIn, blob)
		}
		if p.result.StructuredContent = structured; p.mirror != nil {
			p.mirror.Text = string(structured)
		}
	}
	return p.result, nil
}

// flatResult is a complete result as it is sent. The SDK's own types encode
// themselves, and it scans what they give once more at each level.
type flatResult struct {
	mcp.ResultBase
	Content    []any  `json:"content"`
	Structured any    `json:"structuredContent,omitempty"`
	IsError    bool   `json:"isError,omitempty"`
	Type       string `json:"resultType,omitempty"`
}

type flatText struct {
	Type        string           `json:"type"`
	Text        string           `json:"text"`
	Annotations *mcp.Annotations `json:"annotations,omitempty"`
}

func flatten(r *mcp.CallToolResult, revision string) *flatResult {
	flat := &flatResult{ResultBase: mcp.ResultBase{Meta: r.Meta}, Content: make([]any, len(r.Content)), Structured: r.StructuredContent, IsError: r.IsError}
	for i, block := range r.Content {
		flat.Content[i] = block
		if text, ok := block.(*mcp.TextContent); ok {
			flat.Content[i] = flatText{"text", text.Text, text.Annotations}
		}
	}
	if revision >= CurrentRevision {
		flat.Type = "complete"
	}
	return flat
}
