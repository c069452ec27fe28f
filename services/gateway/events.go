package gateway

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/cloudevents/sdk-go/v2/types"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/shape"
	"github.com/interlock-guard/interlock/internal/step"
)

var envelopeSchema = sync.OnceValue(func() *shape.Schema { return shape.Embedded("events/envelope.json") })

func (g *gateway) event(w http.ResponseWriter, r *http.Request, caller api.Caller, body []byte) error {
	checked, err := eventFrom(r.Context(), caller, r.Header, body)
	if err != nil {
		return err
	}
	verdict, err := g.sender.Send(r.Context(), caller, checked)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", events.ContentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(verdict)))
	_, _ = w.Write(verdict) // a caller that has gone sends the event again
	return nil
}

// eventFrom takes a caller's event, over HTTP or NATS.
func eventFrom(ctx context.Context, caller api.Caller, header http.Header, body []byte) (step.Checked, error) {
	if caller.Role != api.Platform {
		return step.Checked{}, api.Errorf(http.StatusForbidden, "events need a platform key: interlock key create --name NAME --role platform --tenant TENANT")
	}
	checked, err := readEvent(ctx, header, body)
	if checked.Envelope.Traceparent == "" {
		checked.Envelope.Traceparent = header.Get("Traceparent")
	}
	return checked, err
}

func invalid(format string, args ...any) (step.Checked, error) {
	return step.Checked{}, api.Errorf(http.StatusBadRequest, format, args...)
}

// readEvent reads a CloudEvent in either mode. The attributes are checked before
// the SDK sees them, because its errors quote the input and it lets duplicate
// keys pass.
func readEvent(ctx context.Context, header http.Header, body []byte) (step.Checked, error) {
	body = jsonv.TrimBOM(body)
	structured := strings.HasPrefix(strings.ToLower(header.Get("Content-Type")), events.ContentType)
	if !structured && header.Get("Ce-Specversion") == "" {
		return invalid("this is no CloudEvent: send Content-Type: %s, or the attributes as ce- headers with ce-specversion", events.ContentType)
	}
	decoded, err := jsonv.Decode(body)
	if err != nil {
		return invalid("the body %v", err)
	}
	attributes, data := decoded, decoded
	if !structured {
		attributes = attributesOf(header)
	}
	if object, ok := attributes.(map[string]any); ok {
		// CloudEvents reads null as an attribute that is not set.
		maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
		if _, encoded := object["data_base64"].(string); encoded && object["data"] != nil {
			return invalid("the event has both data and data_base64; send one")
		}
	}
	if faults := envelopeSchema().Check(attributes); len(faults) > 0 {
		return invalid("%s", faults[0].About("event"))
	}
	e := new(event.Event)
	if structured {
		err = unmarshalEvent(body, e)
	} else {
		e, err = binding.ToEvent(ctx, cehttp.NewMessage(header, io.NopCloser(bytes.NewReader(body))))
	}
	if err != nil || e.Validate() != nil {
		return invalid("this is no valid CloudEvent: source must be a URI reference, and other attributes need plain values and names of a-z and 0-9")
	}
	if structured {
		data = attributes.(map[string]any)["data"]
	}
	if e.DataBase64 {
		if data, err = jsonv.Decode(e.Data()); err != nil {
			return invalid("data_base64 %v", err)
		}
	}
	return step.Check(envelopeOf(e, attributes.(map[string]any)), data)
}

// unmarshalEvent keeps the data from the SDK, which refuses a number that no float64 holds.
func unmarshalEvent(body []byte, e *event.Event) error {
	var parts struct {
		Data       jsontext.Value `json:"data"`
		Attributes jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option of the JSON library
	}
	if err := json.Unmarshal(body, &parts); err != nil {
		return err
	}
	err := e.UnmarshalJSON(parts.Attributes)
	if e.DataBase64 = e.DataBase64 && len(e.DataEncoded) > 0; !e.DataBase64 {
		e.DataEncoded = parts.Data
	}
	return err
}

// attributesOf reads binary mode's headers. The HTTP binding has senders
// percent-encode them, which the SDK leaves to us.
func attributesOf(header http.Header) map[string]any {
	attributes := map[string]any{}
	if kind := header.Get("Content-Type"); kind != "" {
		attributes["datacontenttype"] = kind
	}
	for name, values := range header {
		name, isAttribute := strings.CutPrefix(strings.ToLower(name), "ce-")
		if !isAttribute {
			continue
		}
		if attributes[name] = values[0]; len(values) > 1 {
			attributes[name] = []any{} // a duplicate, which no attribute's schema takes
		} else if plain, err := url.PathUnescape(values[0]); err == nil {
			attributes[name] = plain
		}
	}
	return attributes
}

// envelopeOf takes the text of the attributes as it was checked, and the rest from the SDK.
func envelopeOf(e *event.Event, attributes map[string]any) events.Envelope[jsontext.Value] {
	text := func(name string) string {
		value, _ := attributes[name].(string)
		return value
	}
	count := func(name string) int32 {
		if attributes[name] == nil {
			return 0
		}
		n, _ := types.ToInteger(e.Extensions()[name]) // the schema lets only a count or nothing pass
		return n
	}
	return events.Envelope[jsontext.Value]{
		SpecVersion: e.SpecVersion(), ID: text("id"), Source: text("source"), Type: events.Type(text("type")), Data: e.Data(),
		Attributes: events.Attributes{
			SessionID: text("sessionid"), UserID: text("userid"), AgentID: text("agentid"), Roles: text("roles"),
			ParentSession: text("parentsession"), TurnID: text("turnid"), Model: text("model"), PromptVersion: text("promptversion"),
			TokensIn: count("tokensin"), TokensOut: count("tokensout"), Traceparent: text("traceparent"),
		},
	}
}
