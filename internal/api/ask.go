package api

import (
	"bytes"
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
)

// between defines a route by which one service asks another. The gateway does not serve it.
func between[Req, Resp any](service, name string) Route[Req, Resp] {
	return Route[Req, Resp]{Spec{Service: service, Pattern: name}}
}

// Request calls the route over the bus, in a caller's name.
func (r Route[Req, Resp]) Request(ctx context.Context, conn *nats.Conn, c Caller, req Req) (resp Resp, err error) {
	body, err := json.Marshal(req)
	if err != nil {
		return resp, err
	}
	answer, err := r.Ask(ctx, conn, c, nil, body)
	if err == nil {
		err = json.Unmarshal(answer, &resp)
	}
	return resp, err
}

// Ask is [Spec.Forward] for a caller that is not on HTTP, and for a route whose
// answer fits in memory.
func (s Spec) Ask(ctx context.Context, conn *nats.Conn, c Caller, params url.Values, body []byte) (_ []byte, err error) {
	defer func() {
		// That is how Forward breaks off half an answer.
		if cause := recover(); cause == any(http.ErrAbortHandler) {
			err = s.unreachable()
		} else if cause != nil {
			panic(cause)
		}
	}()
	var answer collected
	if err := s.Forward(ctx, conn, c, params, body, &answer); err != nil {
		return nil, err
	}
	if answer.status == http.StatusOK {
		return answer.Bytes(), nil
	}
	problem := new(events.Problem)
	if json.Unmarshal(answer.Bytes(), problem) != nil {
		return nil, s.unreachable()
	}
	return nil, problem
}

// collected is an answer in memory.
type collected struct {
	bytes.Buffer
	status int
}

func (*collected) Header() http.Header      { return http.Header{} }
func (c *collected) WriteHeader(status int) { c.status = status }
