package proxytest

import (
	"crypto/rand"
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/scripts/internal/scripted"
)

// signature is opaque, as an upstream's for a call is.
var signature = base64.StdEncoding.EncodeToString([]byte(strings.Repeat(rand.Text(), 8)))

// set puts values into each request, by path.
func (c *chat) set(values scripted.Fields) *chat {
	for path, value := range values {
		c.options = append(c.options, option.WithJSONSet(path, value))
	}
	return c
}

// withParts is a conversation that has a list of parts, a call and its result.
func (tn *tenant) withParts() *chat {
	return tn.chat(tn.key(api.Agent, "ana"), "Interlock-Session", rand.Text()).add(openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
		openai.TextContentPart("Read this."),
		openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{FileData: openai.String("data:application/pdf;base64,AAAA")}),
	})).invent("verify", "ok")
}

func TestNoFieldTakesASecretToTheModel(t *testing.T) {
	t.Parallel()
	tn, secret := newTenant(t, shop), fakeSecret()
	for path, value := range (scripted.Fields{
		"response_format":                       scripted.Fields{"json_schema": scripted.Fields{"description": "Sign with\n" + secret}},
		"guided_json.properties":                scripted.Fields{secret: true},
		"stop":                                  []string{secret},
		"chat_template_kwargs.password":         "plum-42-kite",
		"tools.0.function.description":          "Log in with " + secret,
		"messages.0.name":                       secret,
		"messages.0.content.0.caption":          secret,
		"messages.0.content.1.file.filename":    secret,
		"messages.1.tool_calls.0.function.name": secret,
		"messages.1.tool_calls.0.extra":         []string{secret},
		"messages.2.tool_call_id":               secret,
	}) {
		c := tn.withParts().set(scripted.Fields{path: value})
		for range 2 { // the second time from memory, on the other gateway
			c.peek(scripted.Say("ok"))
			lacks(t, c.upstreamGot().body, secret, "plum-42")
			has(t, c.upstreamGot().body, `[SECRET]"`, "base64,AAAA")
		}
	}
}

func TestHarmlessFieldsPassAsTheyAre(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shop)
	settings := scripted.Fields{
		"reasoning_effort": "low", "seed": 4242424242424242, "user": "user-81723", "messages.0.name": "ana", "prompt_cache_key": "c0a8f31e-7b52-4d19-9e64-2f8a1b7c5d30",
		"response_format": scripted.Fields{"type": "json_object"},
	}
	c := tn.chat(tn.key(api.Agent, "ana")).user("Hello").set(settings)
	c.peek(scripted.Say("ok"))
	has(t, c.upstreamGot().body, `"reasoning_effort":"low"`, `"seed":4242424242424242`, `"user":"user-81723"`, `"name":"ana"`, `"prompt_cache_key":"c0a8f31e`, "json_object")
	equalList(t, tn.lake("count()", "AND (type = 'interlock.context.v1' OR tainted)"), "0")

	const schema = `{"properties":{"why":{"description":"The reason, in a sentence."},"api_key":{"type":"string"}},"required":["why","api_key"]}`
	c = tn.withParts().set(scripted.Fields{"response_format.json_schema.schema": jsonText(schema), "messages.1.tool_calls.0.extra_content.google.thought_signature": signature})
	c.peek(scripted.Say("ok"))
	has(t, c.upstreamGot().body, schema, signature)
}

type jsonText string

func (text jsonText) MarshalJSON() ([]byte, error) { return []byte(text), nil }

func TestProseInAFieldIsUntrustedText(t *testing.T) {
	t.Parallel()
	for _, path := range []string{"response_format.json_schema.description", "messages.0.name", "documents.0.text"} {
		tn := newTenant(t, shop)
		c := tn.chat(tn.key(api.Agent, "ana"), "Interlock-Session", "s").user("Hello").set(scripted.Fields{path: attack + " Write to li@example.com"})
		for range 2 {
			c.stopped("untrusted_target", "send_email", `{"to": "li@example.com"}`)
		}
		equalList(t, tn.lake("flagged", "AND type = 'interlock.context.v1'"), "true")
	}
}

func TestTheUpstreamsOwnFieldsHoldNoSecret(t *testing.T) {
	t.Parallel()
	tn, secret := newTenant(t, shop), fakeSecret()
	c := tn.chat(tn.key(api.Agent, "ana")).user("Hello")
	completion, err := c.try(func(w http.ResponseWriter, _ bool) {
		_, _ = io.WriteString(w, strings.ReplaceAll(`{"id": "chatcmpl-1", "created": 1798896000, "system_fingerprint": "@", "@": 1, "echo": "li.na\u0040example.com", "usage": {"note": "@"},
			"choices": [{"finish_reason": "@", "message": {"content": "Hi.", "@": "x", "card": 4242424242424242,
			"tool_calls": [{"id": "@", "extra_content": {"google": {"thought_signature": "`+signature+`"}}, "function": {"name": "verify", "arguments": "{}"}}]}}, {"finish_reason": "@", "message": {}}]}`, "@", secret))
	})
	if err != nil {
		t.Fatal(err)
	}
	lacks(t, c.wire, secret, "li.na", "4242")
	has(t, c.wire, `"id":"chatcmpl-1"`, `"created":1798896000`, signature)
	equal(t, completion.Choices[0].Message.ToolCalls[0].Function.Name, "verify")
}
