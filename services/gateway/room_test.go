package gateway

import (
	"net/http"
	"testing"

	"github.com/interlock-guard/interlock/internal/api"
)

func TestRequestsUnderWayAreBoundedForEachParty(t *testing.T) {
	var r room
	flood := api.Caller{Tenant: "flood", Role: api.Platform}
	var leave func()
	for range maxRequests {
		leave, _ = r.enter(flood)
	}
	flood.KeyID = "another key"
	if _, err := r.enter(flood); api.StatusOf(err) != http.StatusTooManyRequests {
		t.Errorf("one more got %v", err)
	}
	leave()
	for _, caller := range []api.Caller{flood, {Tenant: "flood", Role: api.Responder}, {Tenant: "other", Role: api.Platform}} {
		if _, err := r.enter(caller); err != nil {
			t.Errorf("%+v got %v", caller, err)
		}
	}
}
