package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/view"
)

// topicsOf are what each role may send over NATS. No other role may connect.
var topicsOf = map[api.Role][]bus.Topic{
	api.Platform:  {bus.Events},
	api.Responder: {bus.Kill, bus.Resume},
	api.Admin:     {bus.Kill, bus.Resume},
}

// serveLogins answers the NATS server when it asks who a client is.
func (in *ingress) serveLogins() error {
	login, err := bus.LoginOf(in.Config.NATSURL)
	if err != nil {
		slog.Warn("callers cannot connect over NATS through this gateway", "cause", err)
		return nil
	}
	issuer, _ := login.Issuer()
	return in.subscribe(server.AuthCalloutSubject, func(msg *nats.Msg) {
		in.running.Go(func() {
			// With no answer the client tries again, which it would not after a refusal.
			if err := in.answerLogin(msg, issuer); err != nil {
				slog.Warn("a NATS login got no answer", "error", err)
			}
		})
	})
}

func (in *ingress) answerLogin(msg *nats.Msg, issuer nkeys.KeyPair) error {
	ctx, cancel := context.WithTimeout(context.Background(), bus.StepTimeout)
	defer cancel()
	request, err := jwt.DecodeAuthorizationRequestClaims(string(msg.Data))
	if err != nil {
		return errors.New("the server's request cannot be read; auth_callout must have no xkey")
	}
	response := jwt.NewAuthorizationResponseClaims(request.UserNkey)
	response.Audience = request.Server.ID
	user, err := in.logIn(ctx, request)
	switch {
	case err == nil:
		if response.Jwt, err = user.Encode(issuer); err != nil {
			return err
		}
	case api.StatusOf(err) != 0:
		response.Error = err.Error()
	default:
		return err
	}
	signed, err := response.Encode(issuer)
	if err != nil {
		return err
	}
	return msg.Respond([]byte(signed))
}

// logIn places a client in its key's account. A problem is a refusal.
func (in *ingress) logIn(ctx context.Context, request *jwt.AuthorizationRequestClaims) (*jwt.UserClaims, error) {
	if in.Config.Blocks(net.JoinHostPort(request.ClientInformation.Host, "0")) {
		return nil, api.Errorf(http.StatusForbidden, "this address is blocked")
	}
	state, err := in.View.Current(ctx, 0)
	if err != nil {
		return nil, err
	}
	secret := cmp.Or(request.ConnectOptions.Token, request.ConnectOptions.Password)
	caller, ok := state.Authenticate(secret)
	if !ok {
		return nil, errUnknownKey
	}
	if topicsOf[caller.Role] == nil {
		return nil, api.Errorf(http.StatusForbidden, "a key with the role %s cannot be used over NATS", caller.Role)
	}
	hash := view.HashKey(secret)
	seat := state.SeatOf(hash)
	if seat == 0 {
		if seat, err = in.giveSeat(ctx, caller, hash); err != nil {
			return nil, err
		}
	}
	if _, err := in.Bus.Conn.RequestWithContext(ctx, bus.OpenSeat, []byte(strconv.Itoa(int(seat)))); err != nil && !errors.Is(err, nats.ErrNoResponders) {
		return nil, err
	}
	user := jwt.NewUserClaims(request.UserNkey)
	user.Name, user.Audience = caller.KeyID, seat.Account()
	for _, topic := range topicsOf[caller.Role] {
		user.Pub.Allow.Add(topic.Outside())
	}
	return user, nil
}

// giveSeat returns once every replica knows whose the seat is.
func (in *ingress) giveSeat(ctx context.Context, caller api.Caller, hash string) (bus.Seat, error) {
	seq, err := in.View.Write(ctx, func(state *view.State) (*view.Act, record.Meta, error) {
		if state.SeatOf(hash) != 0 {
			return nil, record.Meta{}, nil
		}
		meta := record.New(cmp.Or(caller.Tenant, record.Instance), record.TypeKeySeated, time.Now())
		meta.Actor, meta.KeyID, meta.Target = caller.Name, caller.KeyID, caller.KeyID
		return &view.Act{Seat: hash}, meta, nil
	})
	if err != nil {
		return 0, err
	}
	if _, _, err := in.View.Confirm(ctx, seq, "", kill.Mark{}); err != nil {
		return 0, err
	}
	state, err := in.View.Current(ctx, seq)
	if err != nil {
		return 0, err
	}
	return state.SeatOf(hash), nil
}
