package gateway

import (
	"net/http"
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
)

// Two parsers read an event. What the SDK hands on must be what was checked.
func FuzzEvent(f *testing.F) {
	const head = `{"specversion":"1.0","id":"1","source":"s","sessionid":"s","userid":"u","tokensin":"7",`
	f.Add(head + `"type":"interlock.message.v1","data":{"text":"hi","facts":null}}`)
	f.Add(head + `"datacontenttype":"application/json","type":"interlock.tool.call.v1","data":{"action_id":"a","tool":"t","arguments":{"n":1e2}}}`)
	f.Add(head + `"type":"interlock.output.v1","data_base64":"eyJ0ZXh0IjoiIn0="}`)
	f.Add(head + `"type":"interlock.output.v1","data_base64":null,"data":{"text":"a"}}`)
	f.Add(head + `"type":"interlock.output.v1","data":{"text":"a"},"data_base64":null}`)
	f.Add(head + `"type":"interlock.output.v1","data_base64":"eyJ0ZXh0IjoiIn0=","data":null}`)
	f.Fuzz(func(t *testing.T, body string) {
		checked, err := readEvent(t.Context(), http.Header{"Content-Type": {events.ContentType}}, []byte(body))
		if err != nil {
			if api.StatusOf(err) != http.StatusBadRequest {
				t.Fatalf("got %v, want a 400", err)
			}
			return
		}
		data, err := jsonv.Decode(checked.Envelope.Data)
		if err != nil {
			t.Fatalf("the data that is handed on %v", err)
		}
		again, err := step.Check(checked.Envelope, data)
		first := checked.For("t", vault.Key{}, time.Time{})
		if err != nil || again.For("t", vault.Key{}, time.Time{}).Digest != first.Digest {
			t.Fatalf("%s is not the data that was checked: %v", checked.Envelope.Data, err)
		}
	})
}
