package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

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
// so could miss a write that was already acknowledged.
func (b *Bus) get(ctx context.Context, stream string, request getRequest) (Stored, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return Stored{}, err
	}
	reply, err := b.Conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+stream, body)
	if err != nil {
		return Stored{}, fmt.Errorf("read %s: %w", stream, err)
	}
	var answer struct {
		Message Stored              `json:"message"`
		Error   *jetstream.APIError `json:"error"`
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return Stored{}, fmt.Errorf("read %s: %w", stream, err)
	}
	if answer.Error != nil && answer.Error.ErrorCode != codeNoMessage {
		return Stored{}, fmt.Errorf("read %s: %w", stream, answer.Error)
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

func (b *Bus) scanPage(ctx context.Context, stream, subject string, after uint64, visit func(Stored) error) (uint64, error) {
	page, err := jetstreamext.GetBatch(ctx, b.JS, stream, 1000,
		jetstreamext.GetBatchSeq(after+1), jetstreamext.GetBatchSubject(subject), jetstreamext.GetBatchMaxBytes(8<<20))
	if err != nil {
		return 0, fmt.Errorf("read %s: %w", stream, err)
	}
	for msg, err := range page {
		if errors.Is(err, jetstreamext.ErrNoMessages) {
			break
		}
		if err != nil {
			return 0, fmt.Errorf("read %s: %w", stream, err)
		}
		if err := visit(Stored{Subject: msg.Subject, Seq: msg.Sequence, Time: msg.Time, Data: msg.Data}); err != nil {
			return 0, err
		}
		after = msg.Sequence
	}
	return after, nil
}
