package step

import (
	"crypto/sha256"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/shape"
	"github.com/interlock-guard/interlock/internal/vault"
)

const (
	// MaxSize is the size of the largest event.
	MaxSize = 8 << 20
	maxID   = 256 // bytes
)

var dataSchemas = sync.OnceValue(func() map[events.Type]*shape.Schema {
	schemas := map[events.Type]*shape.Schema{}
	for kind := range Service {
		schemas[kind] = shape.Embedded("events/" + string(kind) + ".json")
	}
	return schemas
})

// Checked is an event whose data fits its schema. No other reaches a judge.
type Checked struct {
	Envelope events.Envelope[jsontext.Value]
	Edge     Edge
	// sum is the hash of the data in canonical form.
	sum [sha256.Size]byte
}

// Check takes an event of a known type, and its data as [jsonv.Decode] gives it.
// An error is an [*events.Problem].
func Check(e events.Envelope[jsontext.Value], data any) (Checked, error) {
	if len(e.SessionID) > maxID || len(e.UserID) > maxID || len(e.ParentSession) > maxID {
		return Checked{}, api.Errorf(http.StatusBadRequest, "sessionid, userid and parentsession may have at most %d bytes", maxID)
	}
	dropNulls(data)
	if faults := dataSchemas()[e.Type].Check(data); len(faults) > 0 {
		return Checked{}, api.Errorf(http.StatusBadRequest, "%s", faults[0].About("data"))
	}
	return Checked{Envelope: e, sum: sha256.Sum256(jsonv.AppendCanonical(make([]byte, 0, len(e.Data)), data))}, nil
}

// dropNulls reads a field that is null as one that was left out, which is how
// many languages write it. Arguments and results are not ours, and stay as they are.
func dropNulls(data any) {
	fields, _ := data.(map[string]any)
	maps.DeleteFunc(fields, func(name string, value any) bool { return value == nil && name != "result" })
	for _, list := range [...]string{"items", "steps"} {
		elements, _ := fields[list].([]any)
		for _, element := range elements {
			dropNulls(element)
		}
	}
}

// Make builds and checks an event, for an edge that translates another protocol.
func Make(source, id string, at events.Attributes, data events.Data) (Checked, error) {
	encoded, err := json.Marshal(data)
	if err != nil {
		return Checked{}, api.Errorf(http.StatusBadRequest, "the data is not valid JSON in UTF-8, or has a duplicate key")
	}
	if len(encoded) > MaxSize {
		return Checked{}, TooLarge()
	}
	value, err := jsonv.Decode(encoded)
	if err != nil {
		return Checked{}, api.Errorf(http.StatusBadRequest, "the data %v", err)
	}
	return Check(events.Envelope[jsontext.Value]{SpecVersion: "1.0", ID: id, Source: source, Type: data.EventType(), Attributes: at, Data: encoded}, value)
}

// TooLarge is the problem of a body over [MaxSize].
func TooLarge() error {
	return api.Errorf(http.StatusRequestEntityTooLarge, "the body is larger than %d MiB", MaxSize>>20)
}

// For makes it a tenant's event. root is the instance's key.
func (c Checked) For(tenant string, root vault.Key, now time.Time) *Event {
	return &Event{Envelope: c.Envelope, Tenant: tenant, Digest: root.Digest("data", string(c.sum[:])), Received: now, Edge: c.Edge}
}
