package chat

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/step"
)

// maxParts bounds a reply's choices, and the calls and the texts of each.
const maxParts = 128

// choice is one of the model's replies. A whole one is a stream of one piece.
type choice struct {
	index int
	// extra and delta are judged and wait to be sent: the choice's other fields,
	// and those of its message.
	extra, delta object
	texts        map[string]*lane // by field
	proposals    []*proposal
	finish       string

	// stopped is the verdict that ended the choice early.
	stopped *events.Verdict
	held    bool
	rulings []*ruling
	calls   []object
	// said and given are the reply as the client has it, and will send it back.
	said  strings.Builder
	given message
}

// lane is one text of a choice, on its way through redaction.
type lane struct {
	waiting strings.Builder
	carry   string
}

// usage is in tokens.
type usage struct {
	In  float64 `json:"prompt_tokens"`
	Out float64 `json:"completion_tokens"`
}

func (u *usage) take() (in, out int32) {
	count := func(n float64) int32 { return int32(min(max(n, 0), math.MaxInt32)) }
	in, out = count(u.In), count(u.Out)
	*u = usage{}
	return in, out
}

// reply gathers an upstream's answer, from one completion or from many chunks.
type reply struct {
	*exchange
	// top has the fields beside the choices.
	top   object
	usage jsontext.Value
	all   map[int]*choice
	size  int
}

func (x *exchange) newReply() *reply {
	return &reply{exchange: x, top: object{}, all: map[int]*choice{}}
}

func (r *reply) inOrder() []*choice {
	return slices.SortedFunc(maps.Values(r.all), func(a, b *choice) int { return a.index - b.index })
}

// labels are the upstream's own words about its reply. Their numbers are no one's data.
var labels = []string{"id", "object", "created", "model", "system_fingerprint", "service_tier", "extra_content"}

// passOn copies the unknown fields, but for those that redaction would change.
func (r *reply) passOn(to, from object, known ...string) {
	for name, value := range from {
		if slices.Contains(known, name) || bytes.Equal(to[name], value) {
			continue
		}
		if slices.Contains(labels, name) {
			if !r.holdsSensitive(value) {
				to[name] = value
			}
		} else if len(to) < maxParts && !isUnjudgeable(name) && r.isClean(object{name: value}) {
			to[name] = value
		}
	}
}

func (r *reply) isClean(fields object) bool {
	return len(r.policy.Scrubber.JSON(encode(fields), scrub.Scope{}).Findings) == 0
}

// take reads a completion or a chunk. body names the field of a choice that has its message.
func (r *reply) take(data []byte, body string) error {
	fields, err := objectOf(data, lenient)
	if fields.has("error") {
		return r.upstream.reported(fields["error"])
	}
	var choices []object
	if err != nil || !get(fields, "choices", &choices) {
		return broken("gave a reply that is not a chat completion")
	}
	r.passOn(r.top, fields, "choices", "usage", "error", "obfuscation")
	if fields.has("usage") && !r.holdsSensitive(fields["usage"]) {
		r.usage = fields["usage"]
	}
	for i, fields := range choices {
		var message object
		if fields == nil || !get(fields, "index", &i) || !get(fields, body, &message) {
			return broken("gave a choice that is malformed")
		}
		c := r.all[i]
		if c == nil {
			c = &choice{index: i, extra: object{}, delta: object{}, texts: map[string]*lane{}}
			r.all[i] = c
		}
		if finish := fields.text("finish_reason"); finish != "" && isWord(finish) && !r.isSensitive(aside{text: finish}) {
			c.finish = finish
		} else if finish != "" {
			c.finish = "stop"
		}
		r.passOn(c.extra, fields, "index", "message", "delta", "finish_reason")
		if err := r.takeMessage(c, message); err != nil {
			return err
		}
		if r.size > step.MaxSize || max(len(r.all), len(c.texts), len(c.delta)) > maxParts {
			return tooLong()
		}
	}
	return nil
}

// takeMessage takes every string in a message for the model's words. Lists and
// objects may be that too, and cannot be redacted as they flow, so they are dropped.
func (r *reply) takeMessage(c *choice, message object) error {
	var calls []object
	if !get(message, "tool_calls", &calls) {
		return broken("gave tool calls that are malformed")
	}
	if legacy := message["function_call"]; message.has("function_call") {
		calls = append(calls, object{"type": encode("function_call"), "index": encode(-1), "function": legacy})
	}
	for _, fragment := range calls {
		if r.takeCall(c, fragment); len(c.proposals) > maxParts {
			return tooLong()
		}
	}
	if message.has("role") {
		set(c.delta, "role", roleAssistant)
	}
	r.takeText(c, "content", contentOf(message))
	for name, value := range message.without("role", "tool_calls") {
		switch kind := value.Kind(); {
		case kind == '"' && !r.isSensitive(aside{text: name}):
			r.takeText(c, name, message.text(name))
		case kind == '0' || kind == 't' || kind == 'f':
			r.passOn(c.delta, object{name: value})
		}
	}
	return nil
}

// contentOf also reads the list of parts that some upstreams give.
func contentOf(message object) string {
	var parts []object
	if message["content"].Kind() != '[' || !get(message, "content", &parts) {
		return message.text("content")
	}
	var text strings.Builder
	for _, part := range parts {
		if part.text("type") == "text" {
			text.WriteString(part.text("text"))
		}
	}
	return text.String()
}

func (r *reply) takeText(c *choice, field, text string) {
	if text == "" || c.stopped != nil {
		return
	}
	if c.texts[field] == nil {
		c.texts[field] = &lane{}
	}
	c.texts[field].waiting.WriteString(text)
	r.size += len(text)
}

// redact judges the text that has come since the last time.
func (r *reply) redact(c *choice, last bool) error {
	for _, field := range slices.Sorted(maps.Keys(c.texts)) {
		l := c.texts[field]
		if c.stopped != nil || l.waiting.Len() == 0 && !last {
			continue
		}
		v, err := r.send(r.ctx, events.Output{Text: l.waiting.String(), Partial: !last, Carry: l.carry}, step.Edge{})
		if err != nil {
			return err
		}
		l.waiting.Reset()
		if l.carry = v.Carry; !v.Allowed() {
			c.stopped = &v
		} else if v.Text != nil {
			c.say(field, *v.Text)
		}
	}
	return nil
}

func (c *choice) say(field, text string) {
	if text == "" {
		return
	}
	set(c.delta, field, c.delta.text(field)+text)
	if field == "content" {
		c.said.WriteString(text)
	}
}

// announce adds Interlock's own words to the reply.
func (c *choice) announce(text string) {
	if c.said.Len() > 0 {
		text = "\n\n" + text
	}
	c.say("content", text)
}

// conclude judges all that is left. After it, the client must be given the reply.
func (r *reply) conclude() error {
	if len(r.all) == 0 {
		return broken("gave a reply with no choices")
	}
	get(object{"usage": r.usage}, "usage", &r.unbilled)
	choices := r.inOrder()
	for _, c := range choices {
		if err := r.redact(c, true); err != nil {
			return err
		}
		if err := r.gate(c); err != nil {
			return err
		}
		if c.stopped != nil {
			c.rulings = append(c.rulings, rulingOf(*c.stopped))
			c.announce("Interlock stopped this reply. " + reasonsOf(*c.stopped))
		}
		if c.rulings != nil {
			set(c.extra, "interlock", c.rulings)
		}
		c.finish = c.finishReason()
		c.given.text = c.said.String()
		c.given.identify(r.key, roleAssistant, strings.TrimSpace(c.given.text), "", "")
		r.settle(&c.given.passage, c.given.text, nil)
	}
	if r.unbilled != (usage{}) {
		if _, err := r.send(r.ctx, events.Output{}, step.Edge{}); err != nil {
			return err
		}
	}
	if err := r.ctx.Err(); err != nil {
		return err
	}
	r.save(choices)
	r.released = nil
	return nil
}

func (c *choice) finishReason() string {
	switch {
	case len(c.calls) > 0 && c.finish == "stop":
		return c.finish // as after a forced tool_choice
	case len(c.calls) > 0:
		return "tool_calls"
	case c.stopped == nil && c.finish == "length":
		return c.finish
	case c.rulings != nil:
		return "content_filter"
	case c.finish == "" || c.finish == "tool_calls":
		return "stop"
	}
	return c.finish
}
