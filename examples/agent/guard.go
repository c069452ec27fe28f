package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
)

// guard sends one session's steps to Interlock.
type guard struct {
	client *client.Client
	events.Attributes
	// confirm asks the user, and never the model.
	confirm func(summary string) bool
}

// refusal is a verdict other than allow. Its reasons are safe to show.
type refusal struct{ events.Verdict }

func (r refusal) Error() string {
	text := string(r.Decision)
	for _, reason := range r.Reasons {
		text += fmt.Sprintf(" (%s: %s)", reason.Code, reason.Message)
	}
	return text
}

// pass returns the verdict on a step that may go on, after any approval.
func (g *guard) pass(ctx context.Context, data events.Data) (events.Verdict, error) {
	for {
		v, err := g.client.Send(ctx, g.Attributes, data)
		switch {
		case err != nil || v.Allowed():
			return v, err
		case v.Decision != events.RequireApproval:
			return v, refusal{v}
		case v.Approval.By == events.ByUser:
			err = g.client.Confirm(ctx, v.Approval.ID, g.UserID, g.confirm(v.Approval.Summary))
		default:
			fmt.Printf("guard: waiting for `interlock approvals approve %s`\n", v.Approval.ID)
			_, err = g.client.Await(ctx, v.Approval.ID)
		}
		// Whatever the answer, the same step sent again says what follows from it.
		if err != nil {
			return v, err
		}
	}
}

// call runs a tool if it may, and returns the result as the model may read it.
func (g *guard) call(ctx context.Context, tool string, arguments order) (json.RawMessage, error) {
	call := events.ToolCall{ActionID: rand.Text(), Tool: tool}
	call.Arguments, _ = json.Marshal(arguments) // an order always encodes
	v, err := g.pass(ctx, call)
	if err != nil || v.Action.RunByGate {
		return v.Result, err
	}
	// What runs is what the verdict gives, not what the model wrote.
	var released order
	if err := json.Unmarshal(v.Arguments, &released); err != nil {
		return nil, err
	}
	result, _ := json.Marshal(runTool(tool, released))
	v, err = g.pass(ctx, events.ToolResult{ActionID: call.ActionID, Attempt: v.Action.Attempt, Status: events.Succeeded, Result: result})
	return v.Result, err
}
