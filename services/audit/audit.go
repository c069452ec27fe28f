// Package audit copies every record to the lake exactly once, signs each
// tenant's Merkle tree, and answers the questions of analysts.
//
// What it signs never comes from the lake. The trees grow from the streams and
// are kept on the bus, so no change to ClickHouse can earn a signature.
package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/lake"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/trim"
)

// drainTimeout bounds the last write and signature of a service that stops.
const drainTimeout = 5 * time.Second

type service struct {
	*node.Node
	lake   *lake.Lake
	sink   *sink
	notary *notary
	// verifying lets one verification run at a time.
	verifying turn
}

// Start runs the service on the lake that the setting ClickHouseURL names. A
// lake that cannot be reached is waited for.
func Start(ctx context.Context, n *node.Node) error {
	s, err := open(ctx, n)
	if err != nil {
		return err
	}
	if err := s.measure(); err != nil {
		return err
	}
	n.OnClose(s.drain)
	n.Go(s.sink.run)
	n.Go(s.signOnTimer)
	n.Go(s.retainOnTimer)
	n.Go(trim.Trimmer{Bus: n.Bus, Journal: n.Journal, Horizon: time.Duration(n.Config.Horizon)}.Run)
	return s.serve()
}

func open(ctx context.Context, n *node.Node) (*service, error) {
	l, err := lake.Open(n.Config.ClickHouseURL)
	if err != nil {
		return nil, fmt.Errorf("INTERLOCK_CLICKHOUSE_URL: %w", err)
	}
	n.OnClose(func() { _ = l.Close() })
	bulk, err := n.Bus.Another()
	if err != nil {
		return nil, err
	}
	n.OnClose(bulk.Close)
	s := &service{Node: n, lake: l, notary: newNotary(n), verifying: newTurn()}
	s.sink = newSink(bulk, l, s.marker)

	err = s.sink.prepare(ctx)
	if _, refused := lake.Refusal(err); refused || errors.Is(err, lake.ErrNewerSchema) || errors.Is(err, errForeignLake) {
		return nil, fmt.Errorf("INTERLOCK_CLICKHOUSE_URL: %w", err)
	}
	if _, _, err := s.notary.keys.current(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *service) serve() error {
	return errors.Join(
		api.Query.Serve(s.Routes, s.query),
		api.Verify.Serve(s.Routes, s.verify),
		api.GetAuditStatus.Serve(s.Routes, s.status),
		api.SignCheckpoints.Serve(s.Routes, s.signCheckpoints),
		api.RotateSigningKey.Serve(s.Routes, s.rotateKey),
		api.Prove.Serve(s.Routes, s.prove),
		api.Search.Serve(s.Routes, s.search),
		api.Count.Serve(s.Routes, s.count),
		api.GetPanels.Serve(s.Routes, s.panels),
		api.ReviewVerdict.Serve(s.Routes, s.review),
		api.Export.Serve(s.Routes, s.export),
		api.Trace.Serve(s.Routes, s.trace),
		api.Inventory.Serve(s.Routes, s.inventory),
		api.Impact.Serve(s.Routes, s.impact),
		api.ReadContent.Serve(s.Routes, s.readContent),
		api.ReadOriginal.Serve(s.Routes, s.readOriginal),
		api.ReadArchive.Serve(s.Routes, s.readArchive),
	)
}

func (s *service) measure() error {
	_, err := s.Telemetry.Meter.Float64ObservableGauge("interlock.lake.lag", metric.WithUnit("s"),
		metric.WithDescription("The age of the oldest message that the lake still lacks."),
		metric.WithFloat64Callback(func(ctx context.Context, gauge metric.Float64Observer) error {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			seconds, err := s.lag(ctx)
			if err == nil {
				gauge.Observe(seconds)
			}
			return err
		}))
	return err
}

func (s *service) marker(tenant string) *proof.Marker {
	key := proof.Marker(s.Vault.Root.Tenant(tenant).Derive("lake mark"))
	return &key
}

// seal brings the lake up to date, signs a tenant's tree, or all for "", and
// returns the newest checkpoints once the lake has their copies.
func (s *service) seal(ctx context.Context, tenant string) ([]proof.Checkpoint, error) {
	if err := s.sink.flush(ctx); err != nil {
		return nil, err
	}
	newest, _, err := s.notary.signAll(ctx, tenant)
	if err != nil {
		return nil, err
	}
	return newest, s.sink.flush(ctx)
}

// signOnTimer signs the trees that grew. CONTROL is never trimmed, so the more
// tenants there are to sign, the longer it waits, up to an hour.
func (s *service) signOnTimer(ctx context.Context) {
	every := time.Duration(s.Config.CheckpointEvery)
	for wait := every; sleep(ctx, wait); {
		_, signed, err := s.notary.signAll(ctx, "")
		if err != nil && ctx.Err() == nil {
			slog.Error("checkpoints were not signed", "error", err)
		}
		wait = max(every, min(time.Duration(signed)*every/2, time.Hour))
	}
}

func (s *service) drain() {
	ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	if _, err := s.seal(ctx, ""); err != nil {
		slog.Warn("the lake is behind, and catches up at the next start", "error", err)
	}
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// turn is a lock that can be waited for under a context.
type turn chan struct{}

func newTurn() turn { return make(turn, 1) }

func (t turn) take(ctx context.Context) error {
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) leave() { <-t }
