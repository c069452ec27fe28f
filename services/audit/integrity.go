package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/export"
	"github.com/interlock-guard/interlock/internal/proof"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/verify"
	"github.com/interlock-guard/interlock/internal/watermark"
)

// unavailable tells a caller that the lake failed, and the log why.
func unavailable(err error) error {
	if err == nil || api.StatusOf(err) != 0 {
		return err
	}
	slog.Error("the lake could not be used", "error", err)
	return api.Errorf(http.StatusServiceUnavailable, "the lake cannot be used now; the audit service's log has the cause")
}

func (s *service) sealOnDemand(ctx context.Context, tenant string) ([]proof.Checkpoint, error) {
	if err := s.notary.demand.Wait(ctx); err != nil {
		return nil, err
	}
	return s.seal(ctx, tenant)
}

func (s *service) newest(ctx context.Context, only string) ([]proof.Checkpoint, error) {
	names, err := tenants(ctx, s.Bus, only)
	if err != nil {
		return nil, err
	}
	var newest []proof.Checkpoint
	for _, tenant := range names {
		c, _, err := s.notary.newest(ctx, tenant)
		if err != nil {
			return nil, err
		}
		if c.Number > 0 {
			newest = append(newest, c)
		}
	}
	return newest, nil
}

func (s *service) verify(ctx context.Context, c api.Caller, req api.VerifyRequest, w *api.Writer) error {
	opts := verify.Options{Tenant: c.Tenant, Marker: s.marker}
	for i, note := range req.Checkpoints {
		anchor, err := proof.Parse(note)
		if err != nil {
			return api.Errorf(http.StatusBadRequest, "entry %d of checkpoints is %v", i+1, err)
		}
		if c.Sees(anchor.Tenant) {
			opts.Anchors = append(opts.Anchors, anchor)
		}
	}
	if len(req.Checkpoints) > 0 && len(opts.Anchors) == 0 {
		return api.Errorf(http.StatusBadRequest, "none of the checkpoints is of your tenant")
	}
	if _, err := proof.ParseKeys(req.PublicKeys...); err != nil {
		return api.Errorf(http.StatusBadRequest, "one of public_keys is %v", err)
	}
	w.ContentType = "application/jsonl"
	shown := time.Now()
	opts.Progress = func(v api.Verification) error {
		if time.Since(shown) < time.Second {
			return nil
		}
		shown = time.Now()
		return errors.Join(export.Line(w, v), w.Flush())
	}

	report, err := s.check(ctx, opts, req.PublicKeys)
	if err != nil {
		return unavailable(err)
	}
	if len(req.Checkpoints)+len(req.PublicKeys) == 0 {
		data, err := json.Marshal(report)
		if err == nil {
			_, err = s.Bus.Append(ctx, &nats.Msg{Subject: verifiedSubject(c.Tenant), Data: data})
		}
		if err != nil {
			slog.Warn("the outcome of a verification was not kept", "error", err)
		}
	}
	return export.Line(w, report)
}

// check verifies the lake against checkpoints that cover all it should hold.
func (s *service) check(ctx context.Context, opts verify.Options, public []string) (api.Verification, error) {
	if err := s.verifying.take(ctx); err != nil {
		return api.Verification{}, err
	}
	defer s.verifying.leave()
	newest, sealErr := s.sealOnDemand(ctx, opts.Tenant)
	if sealErr != nil {
		// A table that was dropped stops the sink too, and is what to report.
		missing, err := s.lake.Missing(ctx)
		if err == nil && len(missing) > 0 {
			newest, err = s.newest(ctx, opts.Tenant)
		}
		if err != nil || len(missing) == 0 {
			return api.Verification{}, sealErr
		}
	}
	list, err := s.notary.keys.list(ctx)
	if err != nil {
		return api.Verification{}, err
	}
	if len(public) == 0 {
		public = active(list)
	}
	if opts.Keys, err = proof.ParseKeys(public...); err != nil {
		return api.Verification{}, err
	}
	opts.Anchors = append(opts.Anchors, newest...)
	report, err := verify.Run(ctx, s.lake, opts)
	if err == nil && !report.Intact {
		if now, err := s.notary.keys.list(ctx); err != nil || !slices.Equal(active(now), active(list)) {
			return api.Verification{}, api.Errorf(http.StatusServiceUnavailable, "the signing keys changed during the check; run it again")
		}
	}
	return report, err
}

func verifiedSubject(tenant string) string { return "audit.verified." + bus.HomeOf(tenant).Token }

func (s *service) status(ctx context.Context, c api.Caller, _ api.None) (status api.AuditStatus, err error) {
	if status.LagSeconds, err = s.lag(ctx); err != nil {
		return status, err
	}
	if status.Keys, err = s.notary.keys.list(ctx); err != nil {
		return status, err
	}
	newest, err := s.newest(ctx, c.Tenant)
	if err != nil {
		return status, err
	}
	for _, n := range newest {
		status.Checkpoints = append(status.Checkpoints, api.Checkpoint{Tenant: n.Tenant, Number: n.Number, Size: n.Size, Time: n.Time, Note: n.Note})
	}
	stored, err := s.Bus.Last(ctx, bus.Audit, verifiedSubject(c.Tenant))
	if err == nil && stored.Seq > 0 {
		err = json.Unmarshal(stored.Data, &status.Verified)
	}
	return status, err
}

func (s *service) lag(ctx context.Context) (seconds float64, err error) {
	mark, err := watermark.Read(ctx, s.Bus)
	if err != nil {
		return 0, err
	}
	for _, stream := range streams {
		next, err := s.Bus.Next(ctx, stream, ">", mark.Held[stream])
		if err != nil {
			return 0, err
		}
		if next.Seq > 0 {
			seconds = max(seconds, time.Since(next.Time).Seconds())
		}
	}
	return seconds, nil
}

func (s *service) signCheckpoints(ctx context.Context, c api.Caller, none api.None) (api.AuditStatus, error) {
	if _, err := s.sealOnDemand(ctx, c.Tenant); err != nil {
		return api.AuditStatus{}, unavailable(err)
	}
	return s.status(ctx, c, none)
}

// rotateKey retires every key but a new one, or but the one in the setting.
// Each tree is then signed again, which vouches for all that the others signed.
func (s *service) rotateKey(ctx context.Context, c api.Caller, none api.None) (api.AuditStatus, error) {
	keys := s.notary.keys
	if keys.setting == "" {
		if err := keys.renew(); err != nil {
			return api.AuditStatus{}, err
		}
	}
	signer, _, err := keys.current(ctx)
	if err != nil {
		return api.AuditStatus{}, err
	}
	retired := 0
	_, err = keys.update(ctx, func(list []api.SigningKey) []api.SigningKey {
		if retired = len(active(list)) - 1; retired == 0 {
			return nil
		}
		for i, key := range list {
			if key.Public != signer.Public && key.Retired.IsZero() {
				list[i].Retired = time.Now().UTC()
			}
		}
		return list
	})
	if err != nil {
		return api.AuditStatus{}, err
	}
	if retired == 0 {
		return api.AuditStatus{}, api.Errorf(http.StatusConflict, "the key comes from INTERLOCK_SIGNING_KEY: restart every audit replica with a new one first")
	}
	meta := actOf(c, record.Instance, record.TypeSigningKey)
	meta.Target, meta.Note = signer.Public, fmt.Sprintf("retired the %d before it", retired)
	if err := s.Journal.Note(ctx, &meta); err != nil {
		return api.AuditStatus{}, err
	}
	c.Tenant = ""
	return s.signCheckpoints(ctx, c, none)
}

func (s *service) prove(ctx context.Context, c api.Caller, req api.ProveRequest) (api.Proof, error) {
	if err := s.sink.flush(ctx); err != nil {
		return api.Proof{}, unavailable(err)
	}
	row, found, err := s.lake.Find(ctx, c.Tenant, req.ID)
	if err != nil {
		return api.Proof{}, unavailable(err)
	}
	if !found {
		return api.Proof{}, api.Errorf(http.StatusNotFound, "the lake has no such record")
	}
	newest, err := s.newest(ctx, row.Tenant)
	if err == nil && (len(newest) == 0 || newest[0].Size <= row.Seq) {
		newest, err = s.sealOnDemand(ctx, row.Tenant)
	}
	if err != nil {
		return api.Proof{}, unavailable(err)
	}
	var head proof.Checkpoint
	if len(newest) > 0 {
		head = newest[0]
	}
	inclusion, err := s.lake.Hashes(ctx, head).Prove(head, row.Seq, row.Leaf)
	if errors.Is(err, proof.ErrMismatch) {
		return api.Proof{}, api.Errorf(http.StatusConflict, "%v; run interlock verify", err)
	}
	return api.Proof{Proof: inclusion.String()}, unavailable(err)
}
