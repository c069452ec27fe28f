// Package redact judges what the model wants to tell the user, whole or as a stream.
package redact

import (
	"context"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

const (
	// maxHeld and maxUnrecorded bound a carry, which travels with every piece.
	maxHeld       = 256 << 10
	maxUnrecorded = 8 << 10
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
	c, ok := resume(s, output)
	if !ok {
		s.Stop(events.CodeSessionMismatch, "carry", "The carry is not that of this stream's last verdict. Start the reply again.")
		return nil
	}
	offset := c.Stream.Received()
	text := screen.ToUser(s, &c.Stream, output.Text, !output.Partial)
	text.RefuseBlocked(s)
	s.Verdict.Text, s.Content.Text = &text.Text, c.Unrecorded+text.Stored
	if !output.Partial && output.Carry == "" {
		return nil
	}

	if c.Stream.Holding() > maxHeld {
		s.Stop(events.CodeLimit, "stream-hold", "More than 256 KiB of the stream cannot be judged yet. Send the reply whole.")
	}
	c.Pieces++
	s.Meta.Stream = &record.Piece{ID: c.ID, Offset: offset, Last: !output.Partial}
	ends := !output.Partial || s.Refused()
	s.Unrecorded = !ends && c.Pieces > 1 && !noteworthy(s)
	if s.Change.Redaction.Streams = map[string]int{c.ID: c.Pieces}; ends {
		s.Change.Redaction.Streams[c.ID] = 0
		return nil
	}
	if c.Unrecorded = ""; s.Unrecorded {
		c.Unrecorded = s.Content.Text
	}
	s.Verdict.Carry, err = c.seal(s.Sealer, s.Event.SessionID)
	return err
}

// resume returns where the output's stream stands, if it may go on from there.
func resume(s *step.Step, output events.Output) (c carry, ok bool) {
	e := s.Event
	if output.Carry == "" {
		if output.Partial {
			c.ID = s.Key.Short("stream", e.SessionID, e.Source, e.ID)
		}
		return c, true
	}
	c, err := openCarry(s.Sealer, e.SessionID, output.Carry)
	recorded, open := s.Session.Redaction.Streams[c.ID]
	return c, err == nil && (s.First != nil || open && c.Pieces >= recorded)
}

// noteworthy reports whether a piece in the middle of a stream gets a record. It
// names all that makes the step record one, since the carry must agree.
func noteworthy(s *step.Step) bool {
	return s.First != nil || s.Tokens() > 0 || s.Heritage != nil || len(s.Verdict.Findings) > 0 ||
		len(s.Change.Redaction.Revealed) > 0 || len(s.Content.Text) > maxUnrecorded
}
