package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
	"github.com/interlock-guard/interlock/internal/api"
)

// tenant is one test's part of an instance.
type tenant struct {
	t    *testing.T
	name string
	// admin is the instance's, acting in this tenant.
	admin    api.Client
	platform api.Client
}

// newTenant makes a tenant of the shared instance. policy follows "version: 1".
func newTenant(t *testing.T, policy string) *tenant {
	t.Helper()
	return newTenantOf(t, admin, policy)
}

func newTenantOf(t *testing.T, instanceAdmin api.Client, policy string) *tenant {
	t.Helper()
	tn := &tenant{t: t, name: "tenant-" + rand.Text()[:10], admin: instanceAdmin}
	tn.admin.Tenant = tn.name
	tn.apply(policy)
	tn.platform = tn.key("backend", api.Platform)
	return tn
}

func (tn *tenant) apply(policy string) {
	tn.t.Helper()
	must(tn.t, tn.admin, api.ApplyPolicy, api.NewPolicy{Source: "version: 1\n" + policy})
}

func (tn *tenant) key(name string, role api.Role) api.Client {
	tn.t.Helper()
	return api.Client{URL: tn.admin.URL, Key: must(tn.t, tn.admin, api.CreateKey, api.NewKey{Name: name, Role: role}).Secret}
}

// approve answers a held call as a new approver of this name.
func (tn *tenant) approve(held verdict, approver string) {
	tn.t.Helper()
	must(tn.t, tn.key(approver, api.Approver), api.AnswerApproval, api.Answer{ID: held.Approval.ID, Decision: "approve"})
}

// lake returns columns of the tenant's rows that meet a condition, in order.
func (tn *tenant) lake(columns, condition string) []string {
	tn.t.Helper()
	return query(tn.t, tn.admin, fmt.Sprintf("SELECT %s FROM interlock.audit WHERE tenant = '%s' AND (%s) ORDER BY time, seq", columns, tn.name, condition))
}

// session sends steps as a platform would. Its attributes may be changed.
type session struct {
	t *testing.T
	events.Attributes
	client *client.Client
}

func (tn *tenant) session(user string) *session {
	return &session{
		t: tn.t, Attributes: events.Attributes{SessionID: "session-" + rand.Text()[:10], UserID: user},
		client: &client.Client{URL: tn.platform.URL, Key: tn.platform.Key},
	}
}

func (s *session) send(data events.Data) verdict {
	s.t.Helper()
	return s.sendAs(rand.Text(), data)
}

func (s *session) sendAs(eventID string, data events.Data) verdict {
	s.t.Helper()
	v, err := s.client.SendAs(s.t.Context(), eventID, s.Attributes, data)
	if err != nil {
		s.t.Fatal(err)
	}
	return verdict{v, s.t}
}

func (s *session) say(text string) verdict {
	s.t.Helper()
	return s.send(events.Message{Text: text})
}

// read shows the model a document.
func (s *session) read(id, text string) verdict {
	s.t.Helper()
	return s.send(events.Context{Items: []events.Item{{ID: id, Kind: "document", Text: text}}})
}

func toolCall(actionID, tool, arguments string) events.ToolCall {
	return events.ToolCall{ActionID: actionID, Tool: tool, Arguments: json.RawMessage(arguments)}
}

// call asks for a tool; arguments is JSON.
func (s *session) call(actionID, tool, arguments string) verdict {
	s.t.Helper()
	return s.send(toolCall(actionID, tool, arguments))
}

// result reports an outcome; result is JSON, or empty.
func (s *session) result(actionID string, status events.ActionState, result string) verdict {
	s.t.Helper()
	data := events.ToolResult{ActionID: actionID, Status: status}
	if result != "" {
		data.Result = json.RawMessage(result)
	}
	return s.send(data)
}

func (s *session) output(text string) verdict {
	s.t.Helper()
	return s.send(events.Output{Text: text})
}

// verdict adds assertions. Each returns the verdict, for more.
type verdict struct {
	events.Verdict
	t *testing.T
}

func (v verdict) is(decision events.Decision, codes ...events.Code) verdict {
	v.t.Helper()
	if v.Decision != decision || slices.ContainsFunc(codes, func(code events.Code) bool { return !v.Has(code) }) {
		v.t.Fatalf("got %s %v, want %s %v", v.Decision, v.Reasons, decision, codes)
	}
	return v
}

func (v verdict) allowed() verdict {
	v.t.Helper()
	return v.is(events.Allow)
}

func (v verdict) denied(codes ...events.Code) verdict {
	v.t.Helper()
	return v.is(events.Deny, codes...)
}

func (v verdict) held(codes ...events.Code) verdict {
	v.t.Helper()
	return v.is(events.RequireApproval, codes...)
}

func (v verdict) hasText(want string) verdict {
	v.t.Helper()
	if v.Text == nil {
		v.t.Fatalf("got no text, want %q", want)
	}
	equal(v.t, *v.Text, want)
	return v
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func equalList[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}
