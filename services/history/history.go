// Package history serves the turns that passed, and keeps what the agent wants
// to remember. The turns are the session's own records, so they are in order,
// there once, and readable as soon as their verdict is.
package history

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
var Judges = step.Judges{events.TypeMemoryWrite: judgeMemory}

// Start runs the service on a node.
func Start(ctx context.Context, n *node.Node) error {
	m := memories{n}
	return errors.Join(
		api.GetHistory.Serve(n.Routes, turns{n}.page),
		api.ListMemories.Serve(n.Routes, m.list),
		api.CorrectMemory.Serve(n.Routes, m.correct),
		api.DeleteMemory.Serve(n.Routes, m.delete),
		pipeline.Serve(ctx, n, "history", Judges),
	)
}
