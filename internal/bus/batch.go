package bus

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/synadia-io/orbit.go/jetstreamext"
)

// AppendAll stores all the messages on one stream or none, with one sync, and
// returns the sequence of the first. The rest follow it without a gap.
func (b *Bus) AppendAll(ctx context.Context, msgs []*nats.Msg) (uint64, error) {
	if len(msgs) == 1 {
		return b.Append(ctx, msgs[0])
	}
	ack, err := jetstreamext.PublishMsgBatch(ctx, b.JS, msgs, jetstreamext.BatchFlowControl{AckFirst: false})
	if err != nil {
		return 0, classify(err)
	}
	return ack.Sequence - uint64(len(msgs)) + 1, nil
}
