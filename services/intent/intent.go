// Package intent judges what goes into the model: the user's messages, and the
// items that retrieval found.
package intent

import (
	"context"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
	"github.com/interlock-guard/interlock/internal/step"
)

// Judges decide this service's events.
var Judges = step.Judges{events.TypeMessage: judgeMessage, events.TypeContext: judgeContext}

// Start runs the service on a node.
func Start(ctx context.Context, n *node.Node) error {
	if err := api.RetrievalFilter.Serve(n.Routes, filters{n}.get); err != nil {
		return err
	}
	return pipeline.Serve(ctx, n, "intent", Judges)
}
