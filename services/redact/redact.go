// Package redact judges what the model wants to tell the user.
package redact

import (
	"context"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

// Judges decide this service's events.
var Judges = step.Judges{events.TypeOutput: judge}

// Start runs the service on a node.
func Start(ctx context.Context, n *node.Node) error { return pipeline.Serve(ctx, n, "redact", Judges) }

func judge(s *step.Step) error {
	output, err := step.Data[events.Output](s)
	if err != nil {
		return err
	}
	if output.Partial || output.Carry != "" {
		// A value split between two pieces would pass unmasked.
		s.Refuse(events.CodeSensitiveData, "stream", "Send the reply whole.")
	}
	text := screen.ToUser(s, output.Text)
	s.Verdict.Text, s.Content.Text = &text.Text, text.Stored
	text.RefuseBlocked(s)
	return nil
}
