package journal

import (
	"context"
	"maps"
	"slices"

	"github.com/interlock-guard/interlock/internal/bus"
)

// Find reads the entry under a key; nil if there is none. With no tenant it
// looks in all, so the key must hold a digest under its tenant's key.
func (j *Journal) Find(ctx context.Context, tenant, key string) ([]byte, error) {
	for stream, subject := range subjectsOf(tenant, key) {
		if stored, err := j.bus.Last(ctx, stream, subject); err != nil || stored.Seq > 0 {
			return stored.Data, err
		}
	}
	return nil, nil
}

// List reads the entries under a key with wildcards, of one tenant or, with none, of all.
func (j *Journal) List(ctx context.Context, tenant, key string) ([][]byte, error) {
	latest := map[string][]byte{}
	for stream, subject := range subjectsOf(tenant, key) {
		err := j.bus.Scan(ctx, stream, subject, 0, func(stored bus.Stored) error {
			latest[stored.Subject] = stored.Data
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.Collect(maps.Values(latest)), nil
}

// subjectsOf says where to look, by stream.
func subjectsOf(tenant, key string) map[string]string {
	if tenant != "" {
		home := bus.HomeOf(tenant)
		return map[string]string{home.Stream(): home.Entry(key)}
	}
	subjects := map[string]string{}
	for shard := range bus.Shard(bus.Shards) {
		subjects[shard.Stream()] = shard.Entries(key)
	}
	return subjects
}
