package chat

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/step"
)

// proposal is a call that the model wants. No part of it leaves before its verdict.
type proposal struct {
	index          int
	id, kind, name string
	arguments      strings.Builder
	extra          object
}

func (r *reply) takeCall(c *choice, fragment object) {
	index, id := 0, fragment.text("id")
	numbered := fragment.has("index") && get(fragment, "index", &index)
	function, _ := objectOf(fragment["function"], lenient)
	name := function.text("name")
	var p *proposal
	for _, earlier := range c.proposals {
		if earlier.index == index {
			p = earlier
		}
	}
	// Some upstreams number every call 0, or none.
	if p == nil || id != "" && p.id != "" && id != p.id || !numbered && name != "" {
		p = &proposal{index: index, extra: object{}}
		c.proposals = append(c.proposals, p)
	}
	p.id, p.kind = cmp.Or(p.id, id), cmp.Or(p.kind, fragment.text("type"))
	if name != p.name {
		p.name += name
	}
	arguments := function.text("arguments")
	if function["arguments"].Kind() == '{' {
		arguments = string(function["arguments"])
	}
	p.arguments.WriteString(arguments)
	r.size += len(name) + len(arguments)
	r.passOn(p.extra, fragment, "index", "id", "type", "function", "custom")
}

// event gives the call, and what the proxy itself holds against it.
func (p *proposal) event() (call events.ToolCall, faults []events.Reason) {
	fault := func(code events.Code, message string) {
		faults = append(faults, events.Reason{Code: code, Rule: "chat", Message: message})
	}
	call = events.ToolCall{Tool: p.name, Arguments: []byte(cmp.Or(strings.TrimSpace(p.arguments.String()), "{}"))}
	if p.name == "" || len(p.name) > maxName {
		call.Tool = "(unnamed)"
	}
	if p.kind != "" && p.kind != "function" {
		fault(events.CodeUnknownTool, "Only functions in tool_calls can be called.")
	}
	// The arguments are judged one level down, in their event.
	if _, err := jsonv.Decode(slices.Concat([]byte("["), call.Arguments, []byte("]"))); err != nil || !isObject(jsontext.Value(call.Arguments)) {
		call.Arguments = nil
		fault(events.CodeInvalidArguments, "The arguments are not one whole JSON object.")
	}
	return call, faults
}

func isObject(data jsontext.Value) bool { return data.Kind() == '{' && data.IsValid() }

// gate judges a choice's calls, keeps those that are released, and tells the user of the rest.
func (r *reply) gate(c *choice) error {
	repeats := map[string]int{}
	for _, p := range c.proposals {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		call, faults := p.event()
		if faults = append(faults, r.refusalOf(p.name)...); c.stopped != nil {
			faults = append(faults, c.stopped.Reasons...)
		}
		// The same call in reply to the same messages is the same action, so a
		// request that is sent again releases no write twice.
		same := newCall(r.key, "", p.name, p.arguments.String()).mark
		repeats[same]++
		call.ActionID = "chat_" + r.key.Digest("action", r.at.SessionID, r.digest(), same, strconv.Itoa(repeats[same]))
		// A release that nobody hears of would leave the action unknown.
		v, err := r.send(context.WithoutCancel(r.ctx), call, step.Edge{Refusals: faults})
		switch {
		case err != nil:
			return err
		case v.Allowed() && v.Action != nil:
			r.release(c, p, call, v)
		case c.stopped == nil:
			if err := r.explain(c, v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *reply) release(c *choice, p *proposal, sent events.ToolCall, v events.Verdict) {
	r.released = append(r.released, events.ToolResult{ActionID: v.Action.ID, Attempt: v.Action.Attempt, Status: events.Failed})
	written, id := p.arguments.String(), p.id
	if id == "" || len(id) > maxName || r.isSensitive(aside{text: id}) {
		id = "call_" + rand.Text()
	}
	// The client gets the real values of pseudonyms, and the model its own words back.
	arguments := cmp.Or(written, "{}")
	if sent.Arguments != nil && string(compact(sent.Arguments)) != string(compact(v.Arguments)) {
		arguments = string(v.Arguments)
	}
	given := newCall(r.key, id, p.name, arguments)
	r.settle(&given.passage, cmp.Or(written, "{}"), &release{Action: v.Action.ID, Attempt: v.Action.Attempt, Request: r.digest()})
	c.given.calls = append(c.given.calls, given)

	set(p.extra, "id", id)
	set(p.extra, "type", "function")
	set(p.extra, "function", map[string]string{"name": p.name, "arguments": arguments})
	c.calls = append(c.calls, p.extra)
}

// explain says why a call is not in the reply.
func (r *reply) explain(c *choice, v events.Verdict) error {
	what, details, next := "Interlock refused a tool call.", reasonsOf(v), ""
	if v.Decision == events.Duplicate {
		what = "Interlock left out a tool call that it has passed on before."
	}
	if a := v.Approval; a != nil && v.Decision == events.RequireApproval {
		c.held, what, details = true, "Interlock holds a tool call for approval.", a.Summary+" "+details
		next = "Once approval " + a.ID + " is given, ask again before " + a.ExpiresAt.UTC().Format(time.RFC3339) + "."
	}
	// The details quote the model, so they are output like any other.
	shown, err := r.send(r.ctx, events.Output{Text: details}, step.Edge{})
	if err != nil {
		return err
	}
	told := rulingOf(v)
	if details = reasonsOf(shown); shown.Allowed() && shown.Text != nil {
		details = *shown.Text
	}
	if told.Approval != nil {
		told.Approval.Summary = details
	}
	c.rulings = append(c.rulings, told)
	c.announce(strings.Join(slices.DeleteFunc([]string{what, details, next}, func(s string) bool { return s == "" }), " "))
	return nil
}
