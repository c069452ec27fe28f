package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
)

// lenient lets a problem be written even when it quotes broken text.
var lenient = jsontext.AllowInvalidUTF8(true)

// Forward carries an authenticated request to its service and the answer to w.
// It returns an error only while nothing has been written.
func (s Spec) Forward(ctx context.Context, conn *nats.Conn, c Caller, params url.Values, body []byte, w http.ResponseWriter) error {
	data, err := json.Marshal(request{Caller: c, Params: params, Body: body, Pulse: true})
	if err != nil {
		return Errorf(http.StatusBadRequest, "the path or the query is not valid UTF-8")
	}
	ctx, cancel := context.WithTimeout(ctx, maxDuration)
	defer cancel()
	inbox := conn.NewInbox()
	sub, err := conn.SubscribeSync(inbox)
	if err != nil {
		return s.unreachable()
	}
	defer func() { _ = sub.Unsubscribe() }()
	if err := conn.PublishRequest(s.subject(), inbox, data); err != nil {
		return s.unreachable()
	}
	for started := false; ; started = true {
		piece, err := nextPiece(ctx, sub)
		if err != nil && !started {
			return s.unreachable()
		}
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		status, _ := strconv.Atoi(piece.Header.Get(statusHeader))
		if started && status > http.StatusOK {
			// The caller must not take half an answer for the whole.
			panic(http.ErrAbortHandler)
		}
		if !started {
			w.Header().Set(typeHeader, piece.Header.Get(typeHeader))
			adviseRetry(w, status)
			w.WriteHeader(max(status, http.StatusOK))
		}
		_, err = w.Write(piece.Data)
		if status == 0 {
			_ = http.NewResponseController(w).Flush()
			err = errors.Join(err, piece.Respond(nil))
		}
		if status != 0 || err != nil {
			return nil
		}
	}
}

// nextPiece gives up on a service whose pulse has stopped.
func nextPiece(ctx context.Context, sub *nats.Subscription) (*nats.Msg, error) {
	for {
		beat, cancel := context.WithTimeout(ctx, 5*pulseEvery)
		piece, err := sub.NextMsgWithContext(beat)
		if cancel(); err != nil || piece.Header.Get(pulseHeader) == "" {
			return piece, err
		}
	}
}

func adviseRetry(w http.ResponseWriter, status int) {
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
}

func (s Spec) unreachable() error {
	return Errorf(http.StatusServiceUnavailable, "the %s service cannot be reached", s.Service)
}

// WriteProblem answers a request with an error.
func WriteProblem(w http.ResponseWriter, err error) {
	problem, ok := errors.AsType[*events.Problem](err)
	if !ok {
		problem = Errorf(http.StatusServiceUnavailable, "the request could not be served")
	}
	adviseRetry(w, problem.Status)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", cmp.Or(w.Header().Get("WWW-Authenticate"), "Bearer"))
	}
	w.Header().Set(typeHeader, events.ProblemContentType)
	w.WriteHeader(problem.Status)
	_ = json.MarshalWrite(w, problem, lenient) // the caller has gone
}
