package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The streams, but for LOG, which is a [Shard] each.
const (
	// Steps holds the events that wait for a verdict, in memory only.
	Steps = "STEPS"
	// Control holds keys, policies, kill switches and checkpoints, for good.
	Control = "CONTROL"
	// Vault holds the keys that content is sealed under.
	Vault = "VAULT"
	// Audit holds how far the lake has come, and the tree of each tenant.
	Audit = "AUDIT"
	// Replicas holds the last heartbeat of each process.
	Replicas = "REPLICAS"
	// Console holds the console's sign-ins.
	Console = "CONSOLE"
)

// SignInLife is the longest that a sign-in to the console lasts.
const SignInLife = 12 * time.Hour

// StepTimeout is how long an event may wait for its verdict.
const StepTimeout = 15 * time.Second

// Horizon is how long LOG keeps a record by default. No approval or budget
// window may be longer.
const Horizon = 7 * 24 * time.Hour

var errNoStorage = &jetstream.APIError{ErrorCode: 10047}

// Sizing says how large the streams may grow, and on how many servers.
type Sizing struct {
	LogBytes int64 // of each LOG stream
	Replicas int
}

// CreateStreams makes the streams and the consumers of STEPS, or brings them up to date.
func (b *Bus) CreateStreams(ctx context.Context, size Sizing) error {
	replicas := cmp.Or(size.Replicas, 1)
	// A full stream refuses what is new: nothing is dropped to make room.
	durable := func(name, subjects string, bytes int64) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: name, Subjects: []string{subjects}, Replicas: replicas, AllowDirect: true,
			Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew, MaxBytes: bytes,
		}
	}
	control := durable(Control, "control.>", 8<<30)
	control.DenyDelete, control.DenyPurge = true, true
	audit := durable(Audit, "audit.>", -1)
	audit.MaxMsgsPerSubject, audit.AllowAtomicPublish = 1, true
	configs := []jetstream.StreamConfig{
		control,
		audit,
		durable(Vault, "vault.>", 8<<30),
		{
			Name: Steps, Subjects: []string{"steps.>"}, Storage: jetstream.MemoryStorage, Replicas: replicas,
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, MaxBytes: 256 << 20, MaxAge: StepTimeout,
		},
		{
			Name: Replicas, Subjects: []string{"replicas.>"}, Storage: jetstream.MemoryStorage, Replicas: replicas,
			AllowDirect: true, MaxMsgsPerSubject: 1, MaxAge: time.Minute,
		},
		{
			Name: Console, Subjects: []string{"console.>"}, Storage: jetstream.FileStorage, Replicas: replicas,
			// When it is full the oldest sign-in ends, so a responder can always get in.
			MaxMsgsPerSubject: 1, MaxAge: SignInLife, MaxBytes: 64 << 20, Discard: jetstream.DiscardOld,
		},
	}
	for shard := range Shard(Shards) {
		log := durable(shard.Stream(), shard.prefix()+">", cmp.Or(size.LogBytes, -1))
		log.AllowAtomicPublish = true
		if err := b.checkShrinking(ctx, log); err != nil {
			return err
		}
		configs = append(configs, log)
	}
	for _, config := range configs {
		if _, err := b.JS.CreateOrUpdateStream(ctx, config); errors.Is(err, errNoStorage) {
			return fmt.Errorf("create stream %s: NATS reserves each stream's whole limit; raise max_file_store in its jetstream block, which may exceed the disk: %w", config.Name, err)
		} else if err != nil {
			return fmt.Errorf("create stream %s: %w", config.Name, err)
		}
	}
	return b.createConsumers(ctx)
}

// checkShrinking refuses a lower limit that a stream is near or past, which the
// server would meet by dropping the oldest records.
func (b *Bus) checkShrinking(ctx context.Context, wanted jetstream.StreamConfig) error {
	stream, err := b.JS.Stream(ctx, wanted.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("read stream %s: %w", wanted.Name, err)
	}
	info := stream.CachedInfo()
	lower := wanted.MaxBytes > 0 && (info.Config.MaxBytes < 0 || wanted.MaxBytes < info.Config.MaxBytes)
	if held := int64(info.State.Bytes); lower && held > wanted.MaxBytes/2 {
		return fmt.Errorf("INTERLOCK_LOG_BYTES: %s holds %d bytes, so its limit cannot be lowered below %d", wanted.Name, held, 2*held)
	}
	return nil
}
