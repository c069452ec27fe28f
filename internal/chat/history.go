package chat

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	// withheld begins what the model reads in place of a passage that was refused.
	withheld = "[Interlock withheld this."
	maxItems = 1000 // of one context event
)

// hearing is the judging of a request's messages. Each passage has one verdict
// in its session, however often it is sent. Only two things can earn trust: what
// the user says after the model's last reply, and the first result of a call
// that was released here. All else that is new is untrusted context.
type hearing struct {
	*exchange
	// tail is the index of the first message after the model's last reply, and
	// spoke that of the user's last message.
	tail, spoke int
	// visible is nil until a verdict has let the session go on.
	visible []string
}

// hear decides what goes upstream for each passage, and returns the tools that
// the model may be shown.
func (x *exchange) hear() ([]string, error) {
	h := &hearing{exchange: x, spoke: -1}
	for i, m := range x.messages {
		if m.role == roleUser {
			h.spoke = i
		}
		if (m.role == roleUser || m.role == roleTool) && i > 0 && h.followsReply(i) {
			h.tail = i
		}
	}
	// A result may stand for a call anywhere above it, so the calls are looked up first.
	answers := h.pair()
	if err := h.hearContext(); err != nil {
		return nil, err
	}
	for i, m := range x.messages {
		var err error
		if m.role == roleTool {
			err = h.hearResult(i, answers[m])
		} else if m.role == roleUser && i >= h.tail {
			err = h.hearUser(i)
		}
		if err != nil {
			return nil, err
		}
	}
	if h.visible == nil {
		v, err := h.ask(events.Context{}, step.Edge{})
		if err != nil || !v.Allowed() {
			return nil, cmp.Or[error](err, refusal(v))
		}
	}
	return h.visible, nil
}

// followsReply reports whether the model was the last to speak before a message.
func (h *hearing) followsReply(i int) bool {
	for _, m := range slices.Backward(h.messages[:i]) {
		if m.role != roleSystem {
			return m.role == roleAssistant
		}
	}
	return false
}

// endsAll are the refusals that are about the session, not about a passage.
var endsAll = []events.Code{events.CodeKilled, events.CodeSessionMismatch, events.CodeLimit, events.CodeBudget, events.CodeInternal}

// ask sends an event. A refusal that is not about its content is an error.
func (h *hearing) ask(data events.Data, edge step.Edge) (events.Verdict, error) {
	v, err := h.send(h.ctx, data, edge)
	if err == nil && !v.Allowed() && slices.ContainsFunc(endsAll, v.Has) {
		err = refusal(v)
	}
	if h.visible = v.Tools; v.Allowed() && v.WouldDecide != "" {
		// Observe mode also lets pass the tools that the policy does not know.
		for _, tool := range h.tools {
			h.visible = append(h.visible, nameOf(tool))
		}
	}
	return v, err
}

func (x *exchange) recall(mark string) (heard, bool) {
	if h, ok := x.learned.Heard[mark]; ok {
		return h, true
	}
	return x.memory.recall(mark)
}

// reuse gives a passage the text that it had before, and reports whether it had one.
func (x *exchange) reuse(p *passage) bool {
	h, ok := x.recall(p.mark)
	if !ok || h.Instead == nil {
		return ok
	}
	plain, err := vault.NewSealer(p.lock).Open(p.mark, h.Instead)
	if err == nil {
		p.instead = new(string(plain))
	}
	return err == nil
}

// settle notes the text that goes upstream for a passage from now on.
func (x *exchange) settle(p *passage, text string, awaits *release) {
	h := heard{Awaits: awaits}
	if p.instead = nil; text != p.text {
		p.instead, h.Instead = &text, vault.NewSealer(p.lock).Seal(p.mark, []byte(text))
	}
	x.learned.Heard[p.mark] = h
}

func withholding(why string) string { return withheld + " " + why + "]" }

// unseen is a passage on its way to becoming a context item.
type unseen struct {
	*passage
	// id says where it stands in the request.
	id, kind  string
	unchecked []string
}

const kindArguments = "arguments"

// hearContext sends the new passages that are neither a result nor the user's latest words.
func (h *hearing) hearContext() error {
	all, err := h.findAsides()
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(u unseen) bool { return h.reuse(u.passage) })
	for i, m := range h.messages {
		for j, c := range m.calls {
			if !h.reuse(&c.passage) {
				all = append(all, unseen{passage: &c.passage, id: fmt.Sprintf("messages[%d].tool_calls[%d]", i, j), kind: kindArguments})
			}
		}
		if m.role == roleTool || m.role == roleUser && i >= h.tail || m.text == "" && m.unchecked == nil || h.reuse(&m.passage) {
			continue
		}
		kind := "history"
		if m.role == roleSystem {
			kind = step.Instructions
		}
		all = append(all, unseen{&m.passage, fmt.Sprintf("messages[%d]", i), kind, m.unchecked})
	}
	for batch := range slices.Chunk(all, maxItems) {
		if err := h.hearBatch(batch); err != nil {
			return err
		}
	}
	return nil
}

func (h *hearing) hearBatch(batch []unseen) error {
	var context events.Context
	var edge step.Edge
	for _, u := range batch {
		context.Items = append(context.Items, events.Item{ID: u.id, Kind: u.kind, Text: u.text})
		edge.Unchecked = append(edge.Unchecked, u.unchecked...)
	}
	edge.Unchecked = slices.Compact(slices.Sorted(slices.Values(edge.Unchecked)))
	v, err := h.ask(context, edge)
	if err != nil || !v.Allowed() {
		return cmp.Or[error](err, refusal(v))
	}
	admitted := map[string]string{}
	for _, item := range v.Items {
		admitted[item.ID] = item.Text
	}
	for _, u := range batch {
		text, ok := admitted[u.id]
		if !ok {
			text = withholding("The policy does not let it pass.")
		}
		if u.kind == kindArguments && text != u.text && !jsontext.Value(text).IsValid() {
			text = "{}" // some upstreams parse them
		}
		h.settle(u.passage, text, nil)
	}
	return nil
}

// hearUser sends a message that came after the model's last reply. The last one
// begins a turn, unless it began the one that is under way.
func (h *hearing) hearUser(i int) error {
	m, opener := h.messages[i], ""
	if i == h.spoke {
		opener = h.openerOf(i)
	}
	if current, _, _ := h.memory.latest(); (opener == "" || opener == current) && h.reuse(&m.passage) {
		return nil
	}
	v, err := h.ask(events.Message{Text: m.text}, step.Edge{Unchecked: m.unchecked})
	switch {
	case err != nil:
		return err
	case v.Allowed() && v.Text != nil:
		h.settle(&m.passage, *v.Text, nil)
		h.learned.Opener = opener
		return nil
	}
	// Clients keep a refused message in their history, and go on.
	if h.settle(&m.passage, withholding(reasonsOf(v)), nil); i == h.spoke {
		return refusal(v)
	}
	return nil
}

// openerOf tells a message from the same words said earlier.
func (h *hearing) openerOf(i int) string {
	before, repeats := "", 0
	for _, m := range h.messages[:i] {
		if m.role != roleSystem {
			before = m.mark
		}
		if m.mark == h.messages[i].mark {
			repeats++
		}
	}
	return h.key.Short("opener", h.messages[i].mark, before, strconv.Itoa(repeats))
}

// answered is the call that a result is for.
type answered struct {
	*call
	// known means that the session had the call before this request.
	known bool
	// latest means that the history has no later call that looks the same, as it
	// may where an upstream repeats its ids.
	latest bool
}

func (h *hearing) pair() map[*message]answered {
	byID, last := map[string]*call{}, map[string]*call{}
	answers := map[*message]answered{}
	for _, m := range h.messages {
		for _, c := range m.calls {
			byID[c.id], last[c.mark] = c, c
		}
		if m.role != roleTool {
			continue
		}
		c := byID[m.fields.text("tool_call_id")]
		if c == nil {
			c = &call{}
		}
		_, known := h.recall(c.mark)
		answers[m] = answered{call: c, known: known}
		// The same text is screened in another way as another tool's result.
		m.identify(h.key, "result", m.mark, c.mark)
	}
	for m, a := range answers {
		a.latest = last[a.mark] == a.call
		answers[m] = a
	}
	return answers
}

func (h *hearing) hearResult(i int, of answered) error {
	m := h.messages[i]
	call, _ := h.recall(of.mark)
	awaited := call.Awaits != nil && of.latest && call.Awaits.Request != h.digest()
	if (!awaited || i < h.tail) && h.reuse(&m.passage) {
		return nil
	}
	// A tool message does not say how the call ended.
	result, isJSON := events.ToolResult{Status: events.Succeeded}, false
	result.Result, isJSON = resultOf(m.text)
	edge := step.Edge{Unchecked: m.unchecked}
	if awaited {
		result.ActionID, result.Attempt = call.Awaits.Action, call.Awaits.Attempt
	} else {
		result.ActionID = "unreleased_" + m.mark
		edge.Chat = &step.Chat{Unreleased: &step.Unreleased{Tool: of.name, Counts: !of.known && i > h.spoke}}
	}
	v, err := h.ask(result, edge)
	if err != nil {
		return err
	}
	if awaited {
		h.learned.Heard[of.mark] = heard{Instead: call.Instead}
	}
	text := string(v.Result)
	switch {
	case !v.Allowed():
		text = withholding("The tool was run. " + reasonsOf(v))
	case string(compact(result.Result)) == string(compact(v.Result)):
		text = m.text
	case !isJSON:
		_ = json.Unmarshal(v.Result, &text) // what is no longer a string goes as JSON
	}
	h.settle(&m.passage, text, nil)
	return nil
}

// resultOf gives a tool's text as JSON: itself, if it is an object or a list.
func resultOf(text string) (result []byte, isJSON bool) {
	value := jsontext.Value(text)
	if kind := value.Kind(); kind == '{' || kind == '[' {
		if _, err := jsonv.Decode(value); err == nil {
			return value, true
		}
	}
	return encode(text), false
}

// compact gives JSON as it is after a trip over the bus.
func compact(value []byte) []byte { return encode(jsontext.Value(value)) }
