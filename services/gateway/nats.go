package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/view"
)

// ingress is the door on NATS. Each key sends from an account of its own: see [bus.Seat].
type ingress struct {
	*gateway
	backlog backlog
	running sync.WaitGroup
}

func (g *gateway) serveNATS() error {
	in := &ingress{gateway: g, backlog: backlog{bytes: map[string]int{}, last: map[lane]chan struct{}{}}}
	g.OnClose(in.running.Wait)
	// Each topic has a queue of its own, so no kill waits behind events.
	return errors.Join(
		in.subscribe(bus.Events.Inside(), in.event),
		in.subscribe(bus.Kill.Inside(), in.flip(api.Kill.Spec)),
		in.subscribe(bus.Resume.Inside(), in.flip(api.Lift.Spec)),
		in.subscribe(bus.Events.Outside(), turnAway),
		in.subscribe(bus.Kill.Outside(), turnAway),
		in.subscribe(bus.Resume.Outside(), turnAway),
		in.serveLogins(),
	)
}

// turnAway answers a caller that has logged in as the services, and so has no
// tenant. Clients prefer the login in an address to the key that they are given.
func turnAway(msg *nats.Msg) {
	const how = "this connection has the services' login; connect to nats://HOST:PORT with no user in the address, and an API key as the token"
	if msg.Reply == "" {
		slog.Warn("a message on NATS was dropped", "cause", how)
		return
	}
	refuse(msg, api.Errorf(http.StatusUnauthorized, how))
}

// subscribe shares a subject among the gateways. What has arrived when the node
// closes is still served: its sender may not be waiting to send it again.
func (in *ingress) subscribe(subject string, receive nats.MsgHandler) error {
	sub, err := in.Bus.Conn.QueueSubscribe(subject, "gateway", receive)
	if err != nil {
		return err
	}
	closed := make(chan struct{})
	sub.SetClosedHandler(func(string) { close(closed) })
	in.OnClose(func() {
		if sub.Drain() == nil {
			<-closed
		}
	})
	return sub.SetPendingLimits(-1, 2*maxHeld)
}

// admit checks key, rate and size, as for a request over HTTP.
func (in *ingress) admit(msg *nats.Msg) (caller api.Caller, release func(), err error) {
	state, err := in.View.Current(context.Background(), 0)
	if err != nil {
		return caller, nil, api.Errorf(http.StatusServiceUnavailable, "%v", view.ErrStale)
	}
	seat, _ := bus.SeatOf(msg.Subject)
	key, known := state.Seated(seat)
	if !known {
		return caller, nil, api.Errorf(http.StatusServiceUnavailable, "this gateway does not know the connection's key yet; send it again")
	}
	if !key.RevokedAt.IsZero() {
		return caller, nil, errUnknownKey
	}
	if err := in.door.pace(key.Caller()); err != nil {
		return caller, nil, err
	}
	release, err = in.door.room.hold(key.Caller(), int64(len(msg.Data)))
	return key.Caller(), release, err
}

func (in *ingress) event(msg *nats.Msg) {
	caller, release, err := in.admit(msg)
	if err != nil {
		refuse(msg, err)
		return
	}
	ctx := context.Background()
	read := sync.OnceValues(func() (step.Checked, error) { return eventFrom(ctx, caller, headerOf(msg), msg.Data) })
	// A sender that waits for verdicts orders its events itself. For one that does
	// not, a session's are judged in the order in which they came.
	var session string
	if msg.Reply == "" {
		e, _ := read()
		session = e.Envelope.SessionID
	}
	place, err := in.backlog.join(lane{caller.KeyID, session}, len(msg.Data))
	if err != nil {
		release()
		refuse(msg, err)
		return
	}
	in.running.Go(func() {
		defer release()
		defer place.leave()
		place.wait()
		var verdict []byte
		e, err := read()
		if err == nil {
			verdict, err = in.sender.Send(ctx, caller, e)
		}
		if err != nil {
			refuse(msg, err)
			return
		}
		reply(msg, nats.Header{"Content-Type": {events.ContentType}}, verdict)
	})
}

// headerOf gives the headers the names that they have in HTTP. Senders of
// structured events often set none, so only ce-specversion means binary mode.
func headerOf(msg *nats.Msg) http.Header {
	header := http.Header{}
	for name, values := range msg.Header {
		for _, value := range values {
			header.Add(name, value)
		}
	}
	if header.Get("Ce-Specversion") == "" {
		header.Set("Content-Type", events.ContentType)
	} else if kind := header.Get("Ce-Datacontenttype"); kind != "" {
		header.Set("Content-Type", kind)
		header.Del("Ce-Datacontenttype")
	}
	return header
}

func reply(msg *nats.Msg, header nats.Header, data []byte) {
	if msg.Reply != "" {
		_ = msg.RespondMsg(&nats.Msg{Header: header, Data: data}) // a caller that hears nothing sends it again
	}
}

// refuse answers with a problem, under the headers by which NATS services mark an error.
func refuse(msg *nats.Msg, err error) {
	problem, ok := errors.AsType[*events.Problem](err)
	if !ok {
		problem = api.Errorf(http.StatusServiceUnavailable, "the request could not be served")
	}
	if msg.Reply == "" {
		seat, _ := bus.SeatOf(msg.Subject)
		slog.Warn("a message with no reply subject was refused", "account", seat.Account(), "status", problem.Status)
	}
	data, _ := json.Marshal(problem) // it holds only our own words
	reply(msg, nats.Header{
		"Content-Type":            {events.ProblemContentType},
		"Nats-Service-Error":      {problem.Title},
		"Nats-Service-Error-Code": {strconv.Itoa(problem.Status)},
	}, data)
}
