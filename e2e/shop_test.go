package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/interlock-guard/interlock/events"
)

// shopTools is a policy with one tool of each kind.
const shopTools = `
trusted_domains: [shop.example]
tools:
  read_ticket: { effect: read, risk: low }
  export_orders: { effect: read, risk: low, roles: [support] }
  fetch_page: { effect: fetch, risk: low, targets: [url] }
  send_email: { effect: write, risk: low, targets: [to], content: [body] }
  open_request: { effect: write, risk: medium }
  pay: { effect: write, risk: low }
  grant_credit:
    effect: write
    risk: low
    budget: { sum: args.cents, max: 1000, per: user, window: 24h }
  refund:
    effect: irreversible
    risk: high
    targets: [order]
    audit: [order, cents]
    schema:
      type: object
      required: [order, cents]
      properties: { order: { type: string }, cents: { type: integer, minimum: 1 } }
      additionalProperties: false
    rules:
      - { name: ceiling, when: args.cents > 50000, then: deny, message: Ask finance. }
  run_sql: { effect: irreversible, risk: forbidden }
sequences:
  - { name: no-mail-after-export, after: export_orders, forbid: send_email }
`

const smallRefund = `{"order": "A-1001", "cents": 4200}`

// shop counts the effects of the calls that the gate allowed, and serves look-ups.
type shop struct {
	*httptest.Server
	mu      sync.Mutex
	ran     map[string]int
	answers map[string]string // JSON, by escaped path
	asked   []*http.Request
}

func newShop(t *testing.T) *shop {
	sh := &shop{ran: map[string]int{}, answers: map[string]string{}}
	sh.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		sh.mu.Lock()
		defer sh.mu.Unlock()
		sh.asked = append(sh.asked, r)
		if answer, ok := sh.answers[r.URL.EscapedPath()]; ok {
			_, _ = w.Write([]byte(answer))
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(sh.Close)
	return sh
}

func (sh *shop) serve(path, answer string) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.answers[path] = answer
}

// try does what a platform does: it runs the tool if the gate allows it.
func (sh *shop) try(s *session, actionID, tool, arguments string) verdict {
	s.t.Helper()
	v := s.call(actionID, tool, arguments)
	sh.count(tool, v.Verdict)
	return v
}

func (sh *shop) count(tool string, v events.Verdict) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if v.Allowed() {
		sh.ran[tool]++
	}
}

func (sh *shop) runs(tool string) int {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.ran[tool]
}

func (sh *shop) requests() []*http.Request {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	return sh.asked
}

// policy points the SHOP in a policy at this one.
func (sh *shop) policy(text string) string { return strings.ReplaceAll(text, "SHOP", sh.URL) }

func quoted(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded)
}
