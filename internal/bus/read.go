package bus

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// pageWait is how long a replica may take over a page.
const pageWait = time.Second

// Stored is a message of a stream. The zero value stands for none.
type Stored struct {
	Subject string    `json:"subject"`
	Seq     uint64    `json:"seq"`
	Time    time.Time `json:"time"`
	Data    []byte    `json:"data"`
}

type getRequest struct {
	Seq  uint64 `json:"seq,omitzero"`
	Last string `json:"last_by_subj,omitempty"`
	Next string `json:"next_by_subj,omitempty"`
}

// Last returns the newest message that matches the subject.
func (b *Bus) Last(ctx context.Context, stream, subject string) (Stored, error) {
	return b.get(ctx, stream, getRequest{Last: subject})
}

// Next returns the first message after a sequence that matches the subject.
func (b *Bus) Next(ctx context.Context, stream, subject string, after uint64) (Stored, error) {
	return b.get(ctx, stream, getRequest{Seq: after + 1, Next: subject})
}

// get asks the stream's leader. The client library would ask any replica, and
// so could miss a write that was already acknowledged. It asks again while
// there is no leader, or no answer.
func (b *Bus) get(ctx context.Context, stream string, request getRequest) (Stored, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Stored{}, err
	}
	giveUp := time.Now().Add(answerWait)
	for wait := time.Second; ; wait += wait / 2 {
		stored, err := b.getOnce(ctx, stream, body, wait)
		if err == nil {
			return stored, nil
		}
		if !passing(err) || ctx.Err() != nil || time.Now().After(giveUp) {
			return Stored{}, fmt.Errorf("read %s: %w", stream, err)
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			wait = time.Second
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// passing reports whether an election or a new connection may mend the error.
func passing(err error) bool {
	if api, ok := errors.AsType[*jetstream.APIError](err); ok {
		return api.ErrorCode == codeNoLeader
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrReconnectBufExceeded)
}

func (b *Bus) getOnce(ctx context.Context, stream string, body []byte, wait time.Duration) (Stored, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	reply, err := b.Conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+stream, body)
	if err != nil {
		return Stored{}, err
	}
	var answer struct {
		Message Stored              `json:"message"`
		Error   *jetstream.APIError `json:"error"`
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return Stored{}, err
	}
	if answer.Error != nil && answer.Error.ErrorCode != codeNoMessage {
		return Stored{}, answer.Error
	}
	return answer.Message, nil
}

// Scan visits, in order, every message after a sequence that matches the
// subject and was acknowledged before the call. It may visit newer ones too.
func (b *Bus) Scan(ctx context.Context, stream, subject string, after uint64, visit func(Stored) error) error {
	for {
		// The leader says whether there is more; any replica may supply the bulk.
		next, err := b.Next(ctx, stream, subject, after)
		if err != nil || next.Seq == 0 {
			return err
		}
		if err := visit(next); err != nil {
			return err
		}
		if after, err = b.scanPage(ctx, stream, subject, next.Seq, visit); err != nil {
			return err
		}
	}
}

// scanPage visits what one replica has, as far as it arrives whole, and returns
// the last sequence visited. Whatever goes wrong, the leader is asked next.
func (b *Bus) scanPage(ctx context.Context, stream, subject string, after uint64, visit func(Stored) error) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, pageWait)
	defer cancel()
	page, err := jetstreamext.GetBatch(ctx, b.JS, stream, 1000,
		jetstreamext.GetBatchSeq(after+1), jetstreamext.GetBatchSubject(subject), jetstreamext.GetBatchMaxBytes(8<<20))
	if err != nil {
		return after, nil
	}
	previous := uint64(0)
	for msg, err := range page {
		// A link that broke and came back has dropped the messages in between.
		if err != nil || msg.Header.Get(jetstream.LastSequenceHeader) != strconv.FormatUint(previous, 10) {
			break
		}
		if err := visit(Stored{Subject: msg.Subject, Seq: msg.Sequence, Time: msg.Time, Data: msg.Data}); err != nil {
			return 0, err
		}
		after, previous = msg.Sequence, msg.Sequence
	}
	return after, nil
}
