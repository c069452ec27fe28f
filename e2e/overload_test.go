package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/step"
)

// It is not parallel, since it takes most of the gateway's room for large bodies.
func TestStalledUploadsShutOutNoOtherTenantAndNoKill(t *testing.T) {
	const policy = "limits: { repeats: 25 }"
	flood, other := newTenant(t, policy), newTenant(t, policy)
	// announce starts a request of the largest size, and never sends its body.
	announce := func() *http.Response {
		conn, err := net.Dial("tcp", strings.TrimPrefix(flood.platform.URL, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		fmt.Fprintf(conn, "POST /v1/events HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", flood.platform.Key, step.MaxSize)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		if err != nil {
			t.Fatal(err)
		}
		return response
	}
	for range 16 {
		response := announce()
		equal(t, response.StatusCode, http.StatusContinue)
		_ = response.Body.Close()
	}
	shed := announce()
	defer shed.Body.Close()
	equal(t, shed.StatusCode, http.StatusServiceUnavailable)
	equal(t, shed.Header.Get("Retry-After"), "1")

	other.session("ana").output(strings.Repeat("A long answer. ", 10_000)).allowed()
	must(t, flood.key("ida", api.Responder), api.Kill, api.NewSwitch{Scope: kill.Tenant, Reason: "flood"})
	flood.session("ana").say("hello").denied(events.CodeKilled)
}
