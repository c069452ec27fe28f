package toolgate

import (
	"fmt"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/execute"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

// maxHost is the length of the longest name in DNS, with a port.
const maxHost = 260

func (c *call) job() *execute.Job {
	return &execute.Job{Tool: c.tool, Arguments: c.values, Tenant: c.Event.Tenant, User: c.Event.UserID}
}

// checkRun stops a call that the gate is to run and cannot, in observe mode too.
func (c *call) checkRun() {
	if c.tool.Run == nil {
		return
	}
	// Whoever is behind such an edge takes an allow as leave to run the tool too.
	if c.Event.Edge.Translated() {
		c.Stop(events.CodeForbiddenTool, "run", "Interlock runs "+c.name+" itself, and only for a platform that sends events.")
	}
	if reason := c.job().Check(); reason != nil {
		c.Stop(reason.Code, reason.Rule, reason.Message)
	}
	if c.tool.Run.Sandbox != nil && c.Sandbox != nil {
		if err := c.Sandbox.Probe(); err != nil {
			c.Stop(events.CodeNoSandbox, "sandbox", fmt.Sprintf("%s cannot run, because %v.", c.name, err))
		}
	}
}

// dryRun is what an approver is shown of a command that may change a folder.
func (c *call) dryRun() *api.DryRun {
	if run := c.tool.Run; run == nil || run.Sandbox == nil || run.Sandbox.Folder == "" || !c.tool.Effect.Writes() || c.Sandbox == nil {
		return nil
	}
	return c.Sandbox.DryRun(c.job())
}

// releaseToGate claims the action even for a read: the claim is what makes it run
// once, and keeps the result for a caller whose reply was lost.
func (c *call) releaseToGate() error {
	job := c.job()
	if a := c.entry.Approval; c.waited && a != nil && a.State == api.ApprovalUsed {
		details, err := c.entry.Details(c.Sealer)
		if err != nil {
			return err
		}
		job.Approved = details.DryRun
	}
	// The deadline leaves time to record the outcome.
	if err := c.claim(time.Duration(c.tool.Timeout) + bus.StepTimeout); err != nil {
		return err
	}
	c.entry.Claim.RunByGate, job.IdempotencyKey = true, c.entry.Claim.IdempotencyKey
	c.Verdict.Action, c.Effect = c.entry.Status(c.Now), &step.Effect{ActionID: c.id, Job: job}
	return nil
}

// noteRun puts on record where the gate's own run went.
func (r *result) noteRun(report *execute.Report) {
	r.Meta.Egress = slices.Clone(report.Visits)
	for i, visit := range r.Meta.Egress {
		host := screen.Spelled(r.Step, "", visit.Host) // a model or an outside server wrote it
		r.Meta.Egress[i].Host = clip.Text(host, maxHost)
	}
	if reason := report.Refusal; reason != nil {
		r.Stop(reason.Code, reason.Rule, reason.Message)
	}
}
