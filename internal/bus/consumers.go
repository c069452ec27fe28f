package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// maxInFlight bounds the events that a service's replicas hold at once.
	maxInFlight = 4096
	// An event goes to a second replica if the first has not answered by then.
	redeliverAfter = StepTimeout / 2
)

// stepServices have a consumer on STEPS each, of the same name.
var stepServices = []string{"intent", "plan", "toolgate", "redact", "history"}

// Pulling makes a consumer ask again soon after its server has gone silent.
var Pulling = []jetstream.PullConsumeOpt{jetstream.PullExpiry(2 * time.Second), jetstream.PullHeartbeat(time.Second)}

func (b *Bus) createConsumers(ctx context.Context) error {
	for _, name := range stepServices {
		_, err := b.JS.CreateOrUpdateConsumer(ctx, Steps, jetstream.ConsumerConfig{
			Durable: name, FilterSubject: StepsFor(name), MaxAckPending: maxInFlight, AckWait: redeliverAfter, MaxDeliver: 2,
		})
		if err != nil {
			return fmt.Errorf("create the consumer of %s: %w", name, err)
		}
	}
	return nil
}

// Join leaves the streams as their owner made them, and makes them only on a
// server that has none. It looks again after each lost link, because a lone
// server that restarts has forgotten those in memory.
func (b *Bus) Join(ctx context.Context, size Sizing) error {
	b.Conn.SetReconnectHandler(func(*nats.Conn) {
		go func() {
			if err := b.createIfMissing(context.Background(), size); err != nil {
				slog.Warn("the streams could not be checked", "error", err)
			}
		}()
	})
	return b.createIfMissing(ctx, size)
}

func (b *Bus) createIfMissing(ctx context.Context, size Sizing) error {
	// What is made last stands for all.
	_, err := b.JS.Consumer(ctx, Steps, stepServices[len(stepServices)-1])
	if err == nil {
		return nil
	}
	if !errors.Is(err, jetstream.ErrStreamNotFound) && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return fmt.Errorf("reach JetStream: %w", err)
	}
	if err = b.CreateStreams(ctx, size); errors.Is(err, context.DeadlineExceeded) {
		// A refusal of the server's shows only as silence.
		return fmt.Errorf("%w; if this user may not make streams, run `interlock cluster setup` first", err)
	}
	return err
}
