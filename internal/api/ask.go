package api

import (
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
)

// Ask is [Spec.Forward] for a caller that is not on HTTP, and for a route whose
// answer is short enough to come in one piece.
func (s Spec) Ask(ctx context.Context, conn *nats.Conn, c Caller, params url.Values, body []byte) ([]byte, error) {
	data, err := json.Marshal(request{Caller: c, Params: params, Body: body})
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "a parameter is not valid UTF-8")
	}
	answer, err := conn.RequestWithContext(ctx, s.subject(), data)
	if err != nil {
		return nil, s.unreachable()
	}
	if answer.Header.Get(statusHeader) == "200" {
		return answer.Data, nil
	}
	problem := new(events.Problem)
	if answer.Header.Get(typeHeader) != events.ProblemContentType || json.Unmarshal(answer.Data, problem) != nil {
		return nil, s.unreachable()
	}
	return nil, problem
}
