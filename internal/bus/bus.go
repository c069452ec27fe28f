// Package bus is Interlock's use of NATS JetStream: the embedded server, the
// streams and their subjects, and the few ways in which they are read and written.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// The ways in which a write is certain to have stored nothing. After any other
// error it may have been stored.
var (
	ErrConflict = errors.New("the subject was written in the meantime")
	ErrFull     = errors.New("the stream is full")
)

// answerWait bounds one write or read. A server that dies takes the requests
// that it held with it, and says nothing.
const answerWait = 10 * time.Second

// Bus is a connection to NATS.
type Bus struct {
	Conn *nats.Conn
	JS   jetstream.JetStream

	mu     sync.Mutex
	others []*Bus
	// failingSince belongs to [Bus.Watch].
	failingSince time.Time
}

// Connect opens a connection that comes back by itself when it is lost.
func Connect(url string, options ...nats.Option) (*Bus, error) {
	login, _ := LoginOf(url) // a server may ask for none
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.Name("interlock"),
		nats.CustomInboxPrefix(login.inbox()),
		// A link that has gone silent is left for another server.
		nats.PingInterval(2 * time.Second),
		nats.MaxPingsOutstanding(3),
		nats.IgnoreAuthErrorAbort(),
		nats.Timeout(10 * time.Second),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		// A write that waited out a lost link would land long after its deadline.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			slog.Error("bus", "error", err)
		}),
	}, options...)...)
	return over(conn, err)
}

// Another opens a further connection, for traffic that the rest must not wait
// behind. It is watched and closed with this one.
func (b *Bus) Another() (*Bus, error) {
	other, err := over(b.Conn.Opts.Connect())
	if err == nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.others = append(b.others, other)
	}
	return other, err
}

// all returns this connection and the further ones.
func (b *Bus) all() []*Bus {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]*Bus{b}, b.others...)
}

func over(conn *nats.Conn, err error) (*Bus, error) {
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("connect to JetStream: %w", err)
	}
	return &Bus{Conn: conn, JS: js}, nil
}

// Close sends what is buffered and closes the connection.
func (b *Bus) Close() {
	for _, each := range b.all() {
		each.Conn.Close()
	}
}

// Expecting makes a message that is stored only if its subject's last sequence
// is last; 0 stands for an empty subject.
func Expecting(subject string, last uint64, data []byte) *nats.Msg {
	return &nats.Msg{
		Subject: subject,
		Header:  nats.Header{jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(last, 10)}},
		Data:    data,
	}
}

// Append stores one message and returns its sequence.
func (b *Bus) Append(ctx context.Context, msg *nats.Msg) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	ack, err := b.JS.PublishMsg(ctx, msg)
	if err != nil {
		return 0, classify(err)
	}
	return ack.Sequence, nil
}

// JetStream's error codes.
const (
	codeNoLeader          = 10008
	codeNoMessage         = 10037
	codeWrongLastSequence = 10071
	codeWrongLastInFlight = 10164 // what a replicated stream says instead
	codeStoreFailed       = 10077
	codeNoResources       = 10023
)

func classify(err error) error {
	var api *jetstream.APIError
	if !errors.As(err, &api) {
		return err
	}
	switch api.ErrorCode {
	case codeWrongLastSequence, codeWrongLastInFlight:
		return ErrConflict
	case codeStoreFailed, codeNoResources:
		return fmt.Errorf("%w: %s", ErrFull, api.Description)
	}
	return err
}
