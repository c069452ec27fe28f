package gateway

import (
	"context"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/jsonv"
)

// flip serves interlock.kill.SCOPE or interlock.resume.SCOPE by the route that HTTP has for it.
func (in *ingress) flip(route api.Spec) nats.MsgHandler {
	return func(msg *nats.Msg) {
		in.running.Go(func() {
			if answer, err := in.order(route, msg); err != nil {
				refuse(msg, err)
			} else {
				reply(msg, nats.Header{"Content-Type": {"application/json"}}, answer)
			}
		})
	}
}

func (in *ingress) order(route api.Spec, msg *nats.Msg) ([]byte, error) {
	caller, release, err := in.admit(msg)
	if err != nil {
		return nil, err
	}
	defer release()
	if !route.Permits(caller) {
		return nil, api.Errorf(http.StatusForbidden, "kill switches need a responder's key")
	}
	_, scope := bus.SeatOf(msg.Subject)
	var body struct {
		Scope string `json:"scope"`
	}
	// The route says what else is wrong with the body.
	if json.Unmarshal(jsonv.TrimBOM(msg.Data), &body) == nil && body.Scope != "" && body.Scope != scope {
		return nil, api.Errorf(http.StatusBadRequest, "the scope in the body is not the one in the subject")
	}
	ctx, cancel := context.WithTimeout(context.Background(), bus.StepTimeout)
	defer cancel()
	return route.Ask(ctx, in.Bus.Conn, caller, url.Values{"scope": {scope}}, msg.Data)
}
