package chat

import (
	"bufio"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/sse"
	"github.com/interlock-guard/interlock/internal/step"
)

const (
	done = "[DONE]"
	// maxPiece is how much text waits for a verdict while more is coming in.
	maxPiece = 16 << 10
)

// relayed is a reply that flows to the client as server-sent events.
type relayed struct {
	*reply
	w       http.ResponseWriter
	pending []byte
	started bool
	// judged is the size of the reply at the last verdict.
	judged int
}

// relay judges a stream as it comes. Once it has begun, an error is its last event.
func (x *exchange) relay(w http.ResponseWriter, body io.Reader) error {
	s := &relayed{reply: x.newReply(), w: w}
	err := s.follow(body)
	if err == nil {
		err = s.conclude()
	}
	switch {
	case err == nil:
		s.finish()
	case s.started:
		x.save(nil)
		s.event(failureOf(err).encode())
	default:
		return err
	}
	s.flush()
	return nil
}

// follow returns when the upstream is done, or every choice is stopped. What
// comes while a verdict is awaited is judged as one piece, so a fast model does
// not fall behind.
func (s *relayed) follow(body io.Reader) error {
	chunks, stop := make(chan []byte, 256), make(chan struct{})
	defer close(stop)
	var readErr error
	go func() {
		defer close(chunks)
		readErr = sse.Read(body, step.MaxSize, func(chunk []byte) bool {
			select {
			case chunks <- chunk:
				return true
			case <-stop:
				return false
			}
		})
	}()
	for chunk := range chunks {
		if string(chunk) == done {
			return nil
		}
		if err := s.take(chunk, "delta"); err != nil {
			return err
		}
		if len(chunks) > 0 && s.size-s.judged < maxPiece {
			continue
		}
		if stopped, err := s.advance(); stopped || err != nil {
			return err
		}
	}
	// Some upstreams send no last line, so the reply is whole if each choice is.
	if readErr != nil || slices.ContainsFunc(s.inOrder(), func(c *choice) bool { return c.finish == "" }) {
		if errors.Is(readErr, bufio.ErrTooLong) {
			return tooLong()
		}
		return broken("broke off")
	}
	return nil
}

// advance sends what can be sent, and reports whether every choice is stopped.
func (s *relayed) advance() (stopped bool, err error) {
	s.judged, stopped = s.size, len(s.all) >= s.choices
	for _, c := range s.inOrder() {
		if err := s.redact(c, false); err != nil {
			return false, err
		}
		s.emitDelta(c)
		stopped = stopped && c.stopped != nil
	}
	s.flush()
	return stopped, nil
}

func (s *relayed) finish() {
	for _, c := range s.inOrder() {
		extra := c.extra
		c.extra = object{}
		s.emitDelta(c)
		for i, call := range c.calls {
			set(call, "index", i)
			s.emit(c, object{"tool_calls": encode([]object{call})}, null)
		}
		c.extra = extra
		s.emit(c, object{}, encode(c.finish))
	}
	if s.usage != nil && s.wantsUsage() {
		s.chunk(object{"choices": jsontext.Value("[]"), "usage": s.usage})
	}
	s.event([]byte(done))
}

func (s *relayed) emitDelta(c *choice) {
	if len(c.delta) > 0 {
		s.emit(c, c.delta, null)
		c.delta = object{}
	}
}

func (s *relayed) emit(c *choice, delta object, finish jsontext.Value) {
	s.chunk(object{"choices": encode([]object{c.wrap("delta", delta, finish)})})
}

func (s *relayed) chunk(fields object) {
	maps.Copy(fields, s.top)
	s.event(encode(fields))
}

func (s *relayed) event(data []byte) {
	s.pending = append(append(append(s.pending, "data: "...), data...), "\n\n"...)
}

func (s *relayed) flush() {
	if len(s.pending) == 0 {
		return
	}
	if !s.started {
		s.w.Header().Set("Content-Type", "text/event-stream")
		s.w.Header().Set("X-Accel-Buffering", "no")
	}
	// When the client has gone, its context ends the stream.
	_, _ = s.w.Write(s.pending)
	_ = http.NewResponseController(s.w).Flush()
	s.pending, s.started = s.pending[:0], true
}
