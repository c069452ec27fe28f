// Package toolgate decides whether a tool may run, releases each action at most
// once, and keeps the approvals and outcomes of actions.
package toolgate

import (
	"context"
	"errors"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
	"github.com/interlock-guard/interlock/internal/step"
)

// Judges decide this service's events.
var Judges = step.Judges{events.TypeToolCall: judgeCall, events.TypeToolResult: judgeResult}

// Start runs the service on a node.
func Start(ctx context.Context, n *node.Node) error {
	open, err := followActions(ctx, n)
	if err != nil {
		return err
	}
	d := &desk{Node: n, open: open}
	n.Go(d.sweep)
	n.Go(d.voidApprovals)
	return errors.Join(
		api.ListApprovals.Serve(n.Routes, d.listApprovals),
		api.GetBacklog.Serve(n.Routes, d.backlog),
		api.GetApproval.Serve(n.Routes, d.awaitApproval),
		api.AnswerApproval.Serve(n.Routes, d.answer),
		api.ListUnknownActions.Serve(n.Routes, d.listUnknown),
		api.ResolveAction.Serve(n.Routes, d.resolve),
		pipeline.Serve(ctx, n, "toolgate", Judges),
	)
}
