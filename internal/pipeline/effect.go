package pipeline

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/execute"
	"github.com/interlock-guard/interlock/internal/sandbox"
	"github.com/interlock-guard/interlock/internal/step"
)

// drainTime is how long a tool may go on running once the node closes.
const drainTime = bus.StepTimeout / 3

// perform runs a released tool, has its outcome judged as any result is, and
// gives the call's verdict with that result in it.
//
// Only the decision that stored the release gets here. A retry or a redelivery
// is a duplicate, and if this process dies the action becomes unknown.
func (s *service) perform(ctx context.Context, call *step.Event, released *step.Outcome) (*events.Verdict, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.drained, stop)()
	report := released.Effect.Job.Run(running, egress.System, func() bool {
		control, err := s.View.Current(running, 0)
		if err != nil {
			return true
		}
		_, stopped := control.Switches.Stopping(call.Tenant, released.Marks, time.Now())
		return stopped
	})

	ctx, cancel := context.WithTimeout(ctx, bus.StepTimeout)
	defer cancel()
	result, err := s.resultOf(call, released, &report)
	if err != nil {
		return nil, err
	}
	judged, err := s.judge(ctx, result)
	if err != nil {
		slog.Error("the outcome of a tool was not recorded", "record", released.Meta.ID, "status", report.Status)
		return nil, err
	}
	v := judged.Verdict
	v.Record, v.Reasons = released.Verdict.Record, slices.Concat(released.Verdict.Reasons, v.Reasons)
	if would := released.Verdict.WouldDecide; would != events.Allow {
		v.WouldDecide = would
	}
	if v.Action == nil {
		v.Action = released.Verdict.Action
	}
	return &v, nil
}

// resultOf makes the event that a platform would have sent. Its id is that of
// the call's record.
func (s *service) resultOf(call *step.Event, released *step.Outcome, report *execute.Report) (*step.Event, error) {
	at := call.Attributes
	at.TokensIn, at.TokensOut = 0, 0 // the call counted them
	data := events.ToolResult{ActionID: released.Effect.ActionID, Attempt: released.Verdict.Action.Attempt, Status: report.Status, Result: report.Result}
	checked, err := step.Make("interlock/"+s.name, released.Meta.ID, at, data)
	if err != nil { // the status must be recorded all the same
		data.Result = []byte(`{"error":"the result is too large, or cannot be read"}`)
		if checked, err = step.Make("interlock/"+s.name, released.Meta.ID, at, data); err != nil {
			return nil, err
		}
	}
	result := checked.For(call.Tenant, s.Vault.Root, time.Now())
	result.KeyID, result.Report = call.KeyID, report
	return result, nil
}

// Probe implements [step.Sandbox].
func (t *trial) Probe() error { return sandbox.Probe() }

// DryRun implements [step.Sandbox].
func (t *trial) DryRun(job *execute.Job) *api.DryRun {
	if t.dryRun == nil {
		t.dryRun = job.DryRun(t.ctx)
	}
	return t.dryRun
}
