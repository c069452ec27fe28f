package toolgate

import (
	"testing"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/ledger"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/simulate"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
)

func gateRuns(t *testing.T) *policy.Policy {
	t.Helper()
	p, err := policy.Parse("p", []byte("version: 1\ntools:\n  t: {effect: write, risk: low, run: {sandbox: {command: [sh]}}}\n"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// A client behind MCP or the chat proxy would run the tool a second time.
func TestGateRunsToolsOnlyForPlatforms(t *testing.T) {
	p := gateRuns(t)
	call, err := step.Make("test", "1", events.Attributes{SessionID: "s", UserID: "ann"}, events.ToolCall{ActionID: "a", Tool: "t"})
	if err != nil {
		t.Fatal(err)
	}
	var key vault.Key
	for _, translated := range []bool{false, true} {
		call.Edge.Standing = translated
		o, err := step.Decide(step.Input{
			Event: call.For("shop", key, time.Now()), Now: time.Now(), Policy: p, MaxRisk: policy.High, Session: &session.State{},
			Ledger: ledger.Memory{}, Key: key, UserRef: key.UserRef("ann"), Sealer: vault.NewSealer(key),
		}, judgeCall)
		if err != nil || o.Verdict.Allowed() == translated || (o.Effect == nil) != translated {
			t.Errorf("translated %t: %+v, %v", translated, o.Verdict, err)
		}
	}
}

func TestSimulatedResultStandsForTheGatesOwn(t *testing.T) {
	w, at := simulate.New(gateRuns(t), Judges), events.Attributes{SessionID: "s", UserID: "ann"}
	result := events.ToolResult{ActionID: "a", Status: events.Succeeded}
	for i, data := range []events.Data{events.ToolCall{ActionID: "a", Tool: "t"}, result, result} {
		if o, err := w.Send(at, data); err != nil || o.Verdict.Allowed() != (i < 2) {
			t.Fatalf("step %d: %+v, %v", i, o, err)
		}
	}
}
