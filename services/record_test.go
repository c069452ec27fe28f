package services_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/simulate"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/services"
)

// sender makes a world with a policy, and sends to one session of it.
func sender(t *testing.T, source string) func(events.Data) *step.Outcome {
	t.Helper()
	p, err := policy.Parse("policy", []byte("version: 1\n"+source))
	if err != nil {
		t.Fatal(err)
	}
	w := simulate.New(p, services.Judges())
	return func(data events.Data) *step.Outcome {
		t.Helper()
		o, err := w.Send(events.Attributes{SessionID: "s", UserID: "ann"}, data)
		if err != nil {
			t.Fatal(err)
		}
		return o
	}
}

func TestClearMetadataHoldsNoPersonalNumber(t *testing.T) {
	send := sender(t, "tools:\n  refund: {effect: write, risk: low, audit: [order_id, passport]}\n")
	for text, want := range map[string]string{
		"4111111111111111":           "[CREDIT_CARD]",
		"4111 1111 1111 1111":        "[CREDIT_CARD]",
		"order-4111111111111111":     "order-[CREDIT_CARD]",
		"call_4111-1111-1111-1111_a": "call_[CREDIT_CARD]_a",
		"id_11010519491231002X":      "id_[CN_ID]",
		"219-09-9998":                "[US_SSN]",
		"to_DE89370400440532013000":  "to_[IBAN_CODE]",
		"+8613812345678":             "[PHONE_NUMBER]",
		"A-1001":                     "", "4999": "", "13812345678": "", "4111111111111112": "", "112-5550100-1234567": "",
		"20270102114200123": "", "550e8400-e29b-41d4-a716-446655440000": "", "call_Ab3dE9fGh1JkLmN0pQrStUvW": "",
	} {
		if want == "" {
			want = text
		}
		arguments, _ := json.Marshal(map[string]string{"order_id": text})
		call := send(events.ToolCall{ActionID: text, Tool: "refund", Arguments: arguments}).Meta
		result := send(events.ToolResult{ActionID: text, Status: events.Succeeded}).Meta
		if call.ActionID != want || result.ActionID != want || call.Audit["order_id"] != want {
			t.Errorf("%s is on record as %s, %s and %s, want %s", text, call.ActionID, result.ActionID, call.Audit["order_id"], want)
		}
	}
	if got := send(events.ToolCall{ActionID: "p", Tool: "refund", Arguments: []byte(`{"passport":"X1234567"}`)}).Meta.Audit["passport"]; got != "[PASSPORT]" {
		t.Errorf("a passport is on record as %s", got)
	}
	if got := send(events.ToolCall{ActionID: "u", Tool: "order_4111111111111111"}).Meta.Tool; got != "order_[CREDIT_CARD]" {
		t.Errorf("an unknown tool is on record as %s", got)
	}
}

func TestRefusedMessageKeepsNoPseudonym(t *testing.T) {
	send := sender(t, "intents: {chat: {examples: [hello], capabilities: []}}\n")
	const text = "My card is 4111 1111 1111 1111."
	refused := send(events.Message{Text: text, Intent: "none"})
	if refused.Verdict.Allowed() || len(refused.Change.Redaction.Aliases) > 0 || refused.Content.Text != "My card is [CREDIT_CARD]." {
		t.Errorf("%s keeps %v and %q", refused.Verdict.Decision, refused.Change.Redaction.Aliases, refused.Content.Text)
	}
	if allowed := send(events.Message{Text: text}); len(allowed.Change.Redaction.Aliases) != 1 {
		t.Errorf("%s keeps %v", allowed.Verdict.Decision, allowed.Change.Redaction.Aliases)
	}
}

func TestSecretInContentIsRefusedBehindManyFindings(t *testing.T) {
	send := sender(t, "tools:\n  mail: {effect: write, risk: low, content: [body]}\n")
	padding := `"` + strings.Repeat("k ", 10_000) + `":"` + strings.Repeat("call +8613812345678, ", 500) + `"`
	for id, body := range map[string]string{"deny": "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3), "allow": "hello"} {
		if v := send(events.ToolCall{ActionID: id, Tool: "mail", Arguments: []byte(`{` + padding + `,"body":"` + body + `"}`)}).Verdict; string(v.Decision) != id {
			t.Errorf("got %s %v, want %s", v.Decision, v.Reasons, id)
		}
	}
}

func TestParentsOldBreakerDoesNotLiftASubAgents(t *testing.T) {
	p, err := policy.Parse("policy", []byte("version: 1\nbreaker: {after: 1, cooldown: 5m}\ntools: {ping: {effect: read, risk: low}, sql: {effect: read, risk: forbidden}}"))
	if err != nil {
		t.Fatal(err)
	}
	w := simulate.New(p, services.Judges())
	parent, child := events.Attributes{SessionID: "p", UserID: "ann"}, events.Attributes{SessionID: "c", UserID: "ann", ParentSession: "p"}
	expect := func(at events.Attributes, data events.Data, allowed bool) {
		t.Helper()
		if o, err := w.Send(at, data); err != nil || o.Verdict.Allowed() != allowed {
			t.Fatalf("%+v: %+v, %v", data, o, err)
		}
	}
	expect(parent, events.ToolCall{ActionID: "a", Tool: "sql"}, false)
	w.Now = w.Now.Add(time.Hour)
	expect(child, events.ToolCall{ActionID: "b", Tool: "ping"}, true)
	expect(child, events.ToolCall{ActionID: "c", Tool: "sql"}, false)
	expect(child, events.Message{Text: "Go on."}, true)
	expect(child, events.ToolCall{ActionID: "d", Tool: "ping"}, false)
}

// counted is a context as a store that counts its versions sends it.
type counted struct {
	Items []map[string]any `json:"items"`
}

func (counted) EventType() events.Type { return events.TypeContext }

func TestAnItemsVersionMayBeANumber(t *testing.T) {
	send := sender(t, "")
	for version, want := range map[any]string{3: "3", "v3": "v3", nil: ""} {
		o := send(counted{[]map[string]any{{"id": "d", "kind": "document", "text": "t", "version": version}}})
		if !o.Verdict.Allowed() || o.Meta.Sources[0].Version != want {
			t.Errorf("%v gives %s, with %+v on record", version, o.Verdict.Decision, o.Meta.Sources)
		}
	}
}
