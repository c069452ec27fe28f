package pipeline

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/telemetry"
)

// verdictEvent is a verdict as a structured CloudEvent.
type verdictEvent struct {
	events.Envelope[*events.Verdict]
	// Subject is the id of the event that it answers.
	Subject         string    `json:"subject"`
	Time            time.Time `json:"time"`
	DataContentType string    `json:"datacontenttype"`
}

func encodeVerdict(ctx context.Context, service string, e *step.Event, v *events.Verdict) ([]byte, error) {
	id := v.Record
	if id == "" {
		id = nuid.Next()
	}
	return json.Marshal(verdictEvent{
		Envelope: events.Envelope[*events.Verdict]{
			SpecVersion: "1.0", ID: id, Source: "interlock/" + service, Type: events.TypeVerdict, Data: v,
			Attributes: events.Attributes{SessionID: e.SessionID, UserID: e.UserID, Traceparent: telemetry.Traceparent(ctx)},
		},
		Subject: e.ID, Time: time.Now().UTC(), DataContentType: "application/json",
	})
}

// feed shows a verdict to the tenant's platforms on NATS. The record is in the
// lake for one that misses it.
func (s *service) feed(ctx context.Context, tenant string, decision events.Decision, verdict []byte) {
	control, err := s.View.Current(ctx, 0)
	if err != nil {
		return
	}
	for seat := range control.Followers(tenant) {
		_ = s.Steps.Conn.PublishMsg(&nats.Msg{Subject: seat.Feed(string(decision)), Header: nats.Header{"Content-Type": {events.ContentType}}, Data: verdict})
	}
}
