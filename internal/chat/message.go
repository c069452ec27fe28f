package chat

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	roleSystem    = "system"
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
)

// passage is a text that the model reads: a message's, or a call's arguments.
type passage struct {
	text string
	// mark is how the session's memory knows it. lock seals what went upstream in
	// its place, which so can be read only by someone who has the passage itself.
	mark string
	lock vault.Key
	// instead goes upstream, if it is set.
	instead *string
}

// identify takes all that tells the passage from another.
func (p *passage) identify(key vault.Key, parts ...string) {
	p.lock = key.Derive("passage", parts...)
	sum := sha256.Sum256(p.lock[:])
	p.mark = hex.EncodeToString(sum[:12])
}

// message is one of a request's.
type message struct {
	passage
	raw    jsontext.Value
	fields object
	role   string
	// parts is the content, where that is a list. unchecked names those that are not text.
	parts     []object
	unchecked []string
	calls     []*call
	// chain stands for the messages up to and including this one.
	chain string
}

// call is a tool call in the history. Its text is its arguments.
type call struct {
	passage
	fields, function object
	id, name         string
}

func newCall(key vault.Key, id, name, arguments string) *call {
	c := &call{id: id, name: name, passage: passage{text: arguments}}
	// Clients parse the arguments, and spell them anew.
	if value, err := jsonv.Decode([]byte(cmp.Or(strings.TrimSpace(arguments), "{}"))); err == nil {
		arguments = jsonv.Canonical(value)
	}
	c.identify(key, "call", id, name, arguments)
	return c
}

// readMessage returns a message, or what is wrong with it.
func readMessage(raw jsontext.Value, key vault.Key) (m *message, fault string) {
	fields, err := objectOf(raw)
	if err != nil {
		return nil, "must be an object"
	}
	if name, ok := fields.mistakable("role", "content", "tool_calls", "tool_call_id", "refusal"); ok {
		return nil, "must have the field " + name + " in lower case"
	}
	m = &message{raw: raw, fields: fields, role: fields.text("role")}
	if m.role == "developer" {
		m.role = roleSystem
	}
	if !slices.Contains([]string{roleSystem, roleUser, roleAssistant, roleTool}, m.role) {
		return nil, "must have the role system, developer, user, assistant or tool"
	}
	media, fault := m.readContent()
	if fault = cmp.Or(fault, m.readCalls(key)); fault != "" {
		return nil, fault
	}
	for name := range fields {
		// The model would read these unscreened.
		if name != "role" && name != "content" && fields.has(name) && (name == "refusal" || isUnjudgeable(name)) {
			delete(fields, name)
			m.raw = nil
		}
	}
	if m.role == roleAssistant && m.text == "" && m.calls == nil && m.raw == nil {
		set(fields, "content", "")
	}
	m.identify(key, m.role, strings.TrimSpace(m.text), media, fields.text("tool_call_id"))
	return m, ""
}

// readContent joins the text parts, and returns the others as they were written.
func (m *message) readContent() (media, fault string) {
	if m.fields["content"].Kind() == '"' {
		m.text = m.fields.text("content")
		return "", ""
	}
	if !get(m.fields, "content", &m.parts) {
		return "", "must have text or a list of parts as its content"
	}
	var texts, others []string
	for _, part := range m.parts {
		if _, ok := part.mistakable("text", "refusal"); ok || part == nil || part.has("text") && part["text"].Kind() != '"' {
			return "", "has a part that is malformed"
		}
		hasText := isText(part)
		if hasText {
			texts = append(texts, part.text("text")+part.text("refusal"))
		}
		if hasText && mediaKinds[part.text("type")] == "" {
			continue
		}
		kind := cmp.Or(mediaKinds[part.text("type")], "attachment")
		if others = append(others, string(encode(part))); !slices.Contains(m.unchecked, kind) {
			m.unchecked = append(m.unchecked, kind)
		}
	}
	m.text = strings.Join(texts, "\n")
	return strings.Join(others, ""), ""
}

var mediaKinds = map[string]string{"image_url": "image", "input_audio": "audio", "file": "file"}

// isText allows for clients that give every part a text, which in an image is empty.
func isText(part object) bool {
	if kind := part.text("type"); kind == "text" || kind == "refusal" {
		return part.has("text") || part.has("refusal")
	}
	return part.text("text")+part.text("refusal") != ""
}

func (m *message) readCalls(key vault.Key) (fault string) {
	var calls []object
	if !get(m.fields, "tool_calls", &calls) || len(calls) > 0 && m.role != roleAssistant {
		return "must be an assistant's to have tool_calls, which is a list"
	}
	for _, fields := range calls {
		function, _ := objectOf(fields["function"])
		_, odd := fields.mistakable("function")
		_, odder := function.mistakable("name", "arguments")
		name := function.text("name")
		if odd || odder || name == "" || len(name) > maxName || function.has("arguments") && function["arguments"].Kind() != '"' {
			return "has a tool call that is not a function's, with a name and its arguments as text"
		}
		c := newCall(key, fields.text("id"), name, function.text("arguments"))
		c.fields, c.function = fields, function
		m.calls = append(m.calls, c)
	}
	return ""
}

// link puts the message after those that previous stands for.
func (m *message) link(previous string) {
	// The marks are keyed, and of one length.
	marks := append([]byte(previous), m.mark...)
	for _, c := range m.calls {
		marks = append(marks, c.mark...)
	}
	sum := sha256.Sum256(marks)
	m.chain = hex.EncodeToString(sum[:16])
}

// encode gives the message for the upstream.
func (m *message) encode() jsontext.Value {
	if slices.ContainsFunc(m.calls, func(c *call) bool { return c.instead != nil }) {
		calls := make([]object, len(m.calls))
		for i, c := range m.calls {
			if calls[i] = c.fields; c.instead != nil {
				set(c.function, "arguments", *c.instead)
				set(c.fields, "function", c.function)
			}
		}
		set(m.fields, "tool_calls", calls)
		m.raw = nil
	}
	if m.instead != nil {
		m.replaceText(*m.instead)
		m.raw = nil
	}
	if m.raw == nil {
		return encode(m.fields)
	}
	return m.raw
}

// replaceText puts the text in the first text part, since all were judged as one.
func (m *message) replaceText(text string) {
	first := slices.IndexFunc(m.parts, isText)
	if first < 0 || strings.HasPrefix(text, withheld) {
		set(m.fields, "content", text)
		return
	}
	part := m.parts[first].without("refusal")
	set(part, "type", "text")
	set(part, "text", text)
	set(m.fields, "content", slices.Insert(slices.DeleteFunc(m.parts, isText), first, part))
}
