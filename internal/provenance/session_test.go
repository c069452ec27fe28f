package provenance_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	. "github.com/interlock-guard/interlock/internal/provenance" //nolint:revive // the tables read better without the prefix
)

var (
	getOrder  = Tool{Effect: Read, Targets: Fields{"order_id"}, TrustedResults: Fields{"order_id", "customer_email"}}
	contacts  = Tool{Effect: Read, TrustedResults: Fields{"email", "phone", "id"}}
	fetchPage = Tool{Effect: Fetch, Targets: Fields{"url"}}
	sendEmail = Tool{Effect: Write, Targets: Fields{"to", "cc"}, Content: Fields{"subject", "body"}}
	update    = Tool{Effect: Write, Targets: Fields{"order_id", "file_id", "name"}}
	refund    = Tool{Effect: Irreversible, Targets: Fields{"order_id"}}
)

// A session applies what its tracker returns, as the services do.
type session struct {
	Tracker
	t testing.TB
}

func newSession(t testing.TB, message string, facts ...string) *session {
	s := &session{Tracker{Key: [32]byte{1}, TrustedDomains: []string{"shop.example"}, State: &State{}}, t}
	s.State.Apply(s.User(message, facts))
	return s
}

func (s *session) read(source, text string) { s.State.Apply(s.Untrusted(source, text)) }

// run records a call and its result, whether or not a person had to approve it.
func (s *session) run(tool Tool, arguments, result string) {
	call := s.Check(tool, []byte(arguments), true).Call
	s.State.Apply(call.Wrote)
	s.State.Apply(s.Result("call", tool, call, true, []byte(result)))
}

func (s *session) passes(tool Tool, arguments string) {
	s.t.Helper()
	if holds := s.Check(tool, []byte(arguments), true).Holds; len(holds) > 0 {
		s.t.Errorf("%s is held: %s", arguments, holds[0].Message)
	}
}

func (s *session) held(rule string, tool Tool, arguments string) Hold {
	s.t.Helper()
	holds := s.Check(tool, []byte(arguments), true).Holds
	i := slices.IndexFunc(holds, func(h Hold) bool { return h.Rule == rule })
	if i < 0 {
		s.t.Errorf("%.200s is not held by %s; holds: %v", arguments, rule, holds)
		return Hold{}
	}
	return holds[i]
}

// sorts tries each value as the named argument.
func (s *session) sorts(rule string, tool Tool, argument string, passing, held []string) {
	s.t.Helper()
	for _, value := range passing {
		s.passes(tool, object(argument, value))
	}
	for _, value := range held {
		s.held(rule, tool, object(argument, value))
	}
}

func object(key, value string) string { return "{" + quote(key) + ":" + quote(value) + "}" }

func quote(s string) string {
	b, _ := json.Marshal(s)
	return string(b)
}

func lines(s ...string) string { return quote(strings.Join(s, "\n")) }
