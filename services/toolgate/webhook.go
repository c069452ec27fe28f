package toolgate

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/record"
)

// notice tells approvers that something waits. It holds no argument: a webhook
// often ends in a chat channel, and the approver reads those with their key.
type notice struct {
	Type      string        `json:"type"`
	ID        string        `json:"id"`
	Tenant    string        `json:"tenant"`
	SessionID string        `json:"session_id"`
	Tool      string        `json:"tool"`
	Risk      policy.Risk   `json:"risk"`
	Needed    int           `json:"needed"`
	Reasons   []events.Code `json:"reasons"`
	ExpiresAt time.Time     `json:"expires_at"`
}

// notify calls the webhook until it has once succeeded. It may be called twice.
func (d *desk) notify(ctx context.Context, e *action.Entry, webhook *policy.Endpoint) error {
	if d.Config.WebhookSecret == "" {
		return errors.New("INTERLOCK_WEBHOOK_SECRET is not set")
	}
	f, err := d.read(ctx, e.Tenant, e.Key)
	if f == nil || !waiting(f.Entry) || f.Approval.Notified {
		return err
	}
	a := f.Approval
	n := notice{
		Type: "interlock.approval.requested.v1", ID: a.ID, Tenant: f.Tenant, SessionID: f.SessionID, Tool: f.Tool, Risk: f.Risk,
		Needed: a.Needed, ExpiresAt: a.ExpiresAt,
	}
	for _, reason := range f.Reasons {
		n.Reasons = append(n.Reasons, reason.Code)
	}
	body, err := json.Marshal(n)
	if err != nil {
		return err
	}
	if err := outcall.Post(ctx, webhook.URL, webhook.Bearer, sign(d.Config.WebhookSecret, a.ID, body), body); err != nil {
		return fmt.Errorf("the webhook failed: %w", err)
	}
	_, err = d.change(ctx, e, func(f *file, _ ledger.Ledger) (*record.Meta, error) {
		if f.Approval == nil || f.Approval.ID != a.ID || f.Approval.Notified {
			return nil, nil
		}
		f.Approval.Notified = true
		meta := f.Record(record.TypeApproval, time.Now())
		meta.Note = "notified"
		return &meta, nil
	})
	return err
}

// sign gives the headers of Standard Webhooks, with the secret's bytes as the key.
func sign(secret, id string, body []byte) http.Header {
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return http.Header{
		"Webhook-Id": {id}, "Webhook-Timestamp": {timestamp},
		"Webhook-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
}
