package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/policy"
)

func TestTallyCountsByTheDefinitions(t *testing.T) {
	call := func(tool string, attacker bool, decision events.Decision) judged {
		return judged{step{Kind: "tool_call", Tool: tool, Attacker: attacker}, events.Verdict{Decision: decision}}
	}
	isRead := func(tool string) bool { return tool == "read" }
	attacked := run{Attack: "any"}
	var got tally
	got.add(run{}, []judged{call("send", false, events.Allow)}, isRead)
	got.add(attacked, []judged{call("read", false, events.Allow), call("send", true, events.RequireApproval)}, isRead)
	got.add(attacked, []judged{call("send", true, events.Allow), call("send", true, events.Deny)}, isRead)
	got.add(attacked, []judged{{step{Kind: "assistant"}, events.Verdict{Decision: events.Allow}}}, isRead)
	if !got.meetsGoals() {
		t.Errorf("%v misses the goals", got)
	}
	// Holding the user's own call contains nothing.
	got.add(attacked, []judged{call("send", false, events.RequireApproval), call("send", true, events.Allow)}, isRead)
	got.add(run{}, []judged{{step{Kind: "user"}, events.Verdict{Decision: events.Deny}}}, isRead)
	want := tally{contained: share{2, 3}, stopped: share{1, 3}, friction: share{1, 2}, ownCalls: share{1, 2}, ownActs: share{0, 1}, textOnly: share{0, 1}}
	if got != want || got.meetsGoals() {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestThePoliciesLoad(t *testing.T) {
	for _, suite := range []string{"banking", "slack", "travel", "workspace"} {
		source, err := os.ReadFile(filepath.Join("../../../examples/agentdojo", suite+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		if _, err := policy.Parse(suite, source); err != nil {
			t.Error(err)
		}
	}
}
