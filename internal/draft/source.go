// Package draft writes a first, cautious policy for a list of tools.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/policy"
)

// Source is what a draft is made from.
type Source struct {
	Tools []Tool
	// Server is nil unless they are an MCP server's.
	Server     *policy.Server
	ServerName string
}

// Tool is a tool as its maker describes it.
type Tool struct {
	Name, Description string
	Schema            jsontext.Value
	// Definition is all that a model is shown of it, and Pin the digest of that.
	Definition, Pin string
	// Writes and Destroys are its maker's word. It can only make a draft stricter.
	Writes, Destroys bool
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// FromMCP takes what a server offers.
func FromMCP(name string, server *policy.Server, offered []mcpguard.Offered) Source {
	s := Source{Server: server, ServerName: cmp.Or(strings.Trim(notInName.ReplaceAllString(name, "-"), "-_"), "local")}
	for _, o := range offered {
		t := Tool{Name: o.Name, Description: o.Tool.Description, Definition: o.JSON, Pin: o.Digest()}
		t.Schema, _ = json.Marshal(o.Tool.InputSchema, json.Deterministic(true)) // it is part of the definition
		if hints := o.Tool.Annotations; hints != nil && !hints.ReadOnlyHint {
			t.Writes, t.Destroys = true, hints.DestructiveHint != nil && *hints.DestructiveHint
		}
		s.Tools = append(s.Tools, t)
	}
	return s
}

// function is a tool in either of OpenAI's forms: flat, or inside "function".
type function struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Parameters  jsontext.Value `json:"parameters"`
	Function    *function      `json:"function"`
}

// FromOpenAI reads a list of tools, or a request that has one.
func FromOpenAI(text []byte) (Source, error) {
	var s Source
	value, err := jsonv.Decode(jsonv.TrimBOM(text))
	if err != nil {
		return s, fmt.Errorf("the tool list %w", err)
	}
	if request, ok := value.(map[string]any); ok {
		if value = request["tools"]; value == nil {
			value = request["functions"]
		}
	}
	list, _ := value.([]any)
	if len(list) == 0 {
		return s, errors.New(`the file has no tools: it must be a list of them, or an object with the list under "tools"`)
	}
	seen := map[string]bool{}
	for i, entry := range list {
		definition := jsonv.Canonical(entry)
		var f function
		if err := json.Unmarshal([]byte(definition), &f); err == nil && f.Function != nil {
			f = *f.Function
		}
		if f.Name == "" || seen[f.Name] {
			return s, fmt.Errorf("tool number %d is no function with a name of its own", i+1)
		}
		seen[f.Name] = true
		s.Tools = append(s.Tools, Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters, Definition: definition})
	}
	return s, nil
}
