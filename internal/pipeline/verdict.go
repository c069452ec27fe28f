package pipeline

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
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
