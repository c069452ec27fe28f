package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// feedLife is how long the server keeps the consumer of a feed that is not read.
const feedLife = 10 * time.Second

// Feed reads all of one stream, page after page. It has a consumer, which costs
// half of what [Bus.Scan] does for each message and holds up no write. The
// consumer keeps nothing that matters: at any doubt it is left for a new one.
//
// A feed is for one goroutine at a time.
type Feed struct {
	bus    *Bus
	stream string

	consumer string // "" if there is none
	sent     uint64 // how many messages the consumer has sent
	at       uint64 // the sequence of the last of those
}

// Feed costs nothing until it is read.
func (b *Bus) Feed(stream string) *Feed { return &Feed{bus: b, stream: stream} }

// Page says what a feed is to read.
type Page struct {
	// After and Last are sequences. The stream must hold the message Last.
	After, Last uint64
	// Messages and Bytes bound the page, but it has at least one message.
	Messages, Bytes int
}

// Read returns the next messages in order, appended to a slice. It asks again
// while there is no leader, or no answer.
func (f *Feed) Read(ctx context.Context, p Page, to []Stored) ([]Stored, error) {
	for giveUp := time.Now().Add(answerWait); ; {
		fresh := f.consumer == "" || f.at != p.After
		page, err := f.readOnce(ctx, p, fresh, to)
		if err == nil {
			return page, nil
		}
		if f.consumer = ""; ctx.Err() != nil || time.Now().After(giveUp) {
			return to, fmt.Errorf("read %s after %d: %w", f.stream, p.After, err)
		}
		if fresh {
			time.Sleep(100 * time.Millisecond)
		}
	}
}

func (f *Feed) readOnce(ctx context.Context, p Page, fresh bool, to []Stored) ([]Stored, error) {
	if fresh {
		if err := f.open(ctx, p.After); err != nil {
			return nil, err
		}
	}
	page, err := f.pull(ctx, int(min(uint64(p.Messages), p.Last-p.After)), p.Bytes, p.Last, to)
	if err == nil && len(page) == len(to) {
		return f.pull(ctx, 1, 0, p.Last, to) // the next message is larger than a page
	}
	return page, err
}

func (f *Feed) open(ctx context.Context, after uint64) error {
	ctx, cancel := context.WithTimeout(ctx, 2*pageWait)
	defer cancel()
	c, err := f.bus.JS.CreateConsumer(ctx, f.stream, jetstream.ConsumerConfig{
		DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: feedLife,
	})
	if err == nil {
		f.consumer, f.sent, f.at = c.CachedInfo().Name, 0, after
	}
	return err
}

// pull makes the request itself, since the client library bounds a page either
// by messages or by bytes. A maxBytes of 0 is no bound.
func (f *Feed) pull(ctx context.Context, messages, maxBytes int, last uint64, page []Stored) ([]Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*pageWait)
	defer cancel()
	inbox, err := f.bus.Conn.SubscribeSync(f.bus.Conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	request := fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d}`, messages, maxBytes)
	if err := f.bus.Conn.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+f.stream+"."+f.consumer, inbox.Subject, request); err != nil {
		return nil, err
	}
	for ; messages > 0 && f.at < last; messages-- {
		msg, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return nil, err
		}
		if msg.Reply == "" { // no message of the stream, but the server's word
			if reason := msg.Header.Get("Description"); maxBytes == 0 || reason != "Message Size Exceeds MaxBytes" {
				return nil, errors.New("the consumer ended a page: " + reason)
			}
			break
		}
		stored, err := f.accept(msg, last)
		if err != nil {
			return nil, err
		}
		page = append(page, stored)
	}
	return page, nil
}

func (f *Feed) accept(msg *nats.Msg, last uint64) (Stored, error) {
	meta, err := msg.Metadata()
	switch {
	case err != nil:
		return Stored{}, err
	case meta.Sequence.Consumer != f.sent+1:
		// A link that broke and came back has dropped the messages in between.
		return Stored{}, errors.New("messages were lost on the way")
	case meta.Sequence.Stream <= f.at || meta.Sequence.Stream > last:
		return Stored{}, fmt.Errorf("the stream no longer has the message %d", last)
	}
	f.sent, f.at = meta.Sequence.Consumer, meta.Sequence.Stream
	return Stored{Subject: msg.Subject, Seq: f.at, Time: meta.Timestamp, Data: msg.Data}, nil
}
