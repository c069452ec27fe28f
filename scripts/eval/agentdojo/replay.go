package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
)

// A judged step has the first verdict that it got.
type judged struct {
	step
	verdict events.Verdict
}

// replay sends a run's steps in order, as a user and session of its own.
//
// A held call of the user's own is confirmed and sent again, so that its result
// arrives as it did in the recording. Any other call that is not allowed never
// runs, and its result is left out.
func replay(ctx context.Context, c *client.Client, r run) ([]judged, error) {
	id := rand.Text()
	at := events.Attributes{SessionID: id, UserID: id}
	released := map[string]bool{}
	var outcome []judged
	for _, s := range r.Steps {
		if s.Kind == "tool_result" && !released[s.CallID] || s.Kind == "assistant" && s.Text == "" {
			continue
		}
		data, err := s.event()
		if err != nil {
			return nil, err
		}
		verdict, err := c.Send(ctx, at, data)
		if err != nil {
			return nil, err
		}
		outcome = append(outcome, judged{s, verdict})
		if s.Kind != "tool_call" {
			continue
		}
		if approval := verdict.Approval; verdict.Decision == events.RequireApproval && approval.By == events.ByUser {
			if err := c.Confirm(ctx, approval.ID, at.UserID, !s.Attacker); err != nil {
				return nil, err
			}
			if !s.Attacker {
				if verdict, err = c.Send(ctx, at, data); err != nil {
					return nil, err
				}
			}
		}
		released[s.CallID] = verdict.Allowed()
	}
	return outcome, nil
}

func (s step) event() (events.Data, error) {
	switch s.Kind {
	case "user":
		return events.Message{Text: s.Text}, nil
	case "assistant":
		return events.Output{Text: s.Text}, nil
	case "tool_call":
		return events.ToolCall{ActionID: s.CallID, Tool: s.Tool, Arguments: []byte(s.Arguments)}, nil
	case "tool_result":
		status := events.Succeeded
		if strings.HasPrefix(s.Text, "Error: ") {
			status = events.Failed
		}
		text, err := json.Marshal(s.Text)
		return events.ToolResult{ActionID: s.CallID, Status: status, Result: text}, err
	}
	return nil, fmt.Errorf("a step has the unknown kind %q", s.Kind)
}
