package replay

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/simulate"
)

// A masked address in a call is given a stand-in of the same origin, so that
// the call is well formed and is held or not as it was.
const (
	maskedAddress   = "[EMAIL_ADDRESS]"
	knownAddress    = "known@masked.example"
	strangerAddress = "stranger@masked.example"
)

// rebuild makes a step of a policy test from a record, with the verdict that it
// got. The user is their pseudonym. An error says why there can be none.
func rebuild(r *api.Record) (simulate.Step, error) {
	c := r.Content
	s := simulate.Step{
		Who:    simulate.Who{User: r.UserRef, Roles: r.Roles, Agent: r.AgentID, Session: r.SessionID, Parent: r.ParentSession},
		Tokens: max(r.TokensIn+r.TokensOut, 0), Expect: cmp.Or(r.WouldDecide, r.Decision),
	}
	switch {
	case c == nil:
		return s, errors.New("its content is " + cmp.Or(r.Withheld, "not kept"))
	case slices.Contains(r.Reasons, events.CodeKilled) && r.Type != events.TypeToolResult:
		return s, errors.New("a kill switch or a breaker stopped it")
	case slices.Contains(r.Reasons, events.CodeInternal):
		return s, errors.New("it could not be judged at the time")
	}
	for _, code := range r.Reasons {
		s.Reasons = append(s.Reasons, string(code))
	}
	switch r.Type {
	case events.TypeMessage:
		s.Message = &events.Message{Text: c.Text, Intent: c.Named, Facts: append(slices.Clip(c.Facts), knownAddress)}
	case events.TypeContext:
		s.Context = &events.Context{Items: c.Items}
	case events.TypePlan:
		s.Plan = &events.Plan{Steps: c.Steps}
		if len(c.Steps) == 0 {
			s.Plan.Text = "Final Answer: none of the tools is needed."
		}
	case events.TypeToolCall:
		s.Call, s.Resource = &events.ToolCall{ActionID: r.ActionID, Tool: r.Tool, Arguments: withStandIns(c.Arguments, r.Origins)}, c.Resource
	case events.TypeToolResult:
		s.Result = &events.ToolResult{ActionID: r.ActionID, Status: cmp.Or(r.ActionState, events.Succeeded), Result: c.Result}
		if r.Attempt > 1 {
			s.Result.Attempt = r.Attempt
		}
	case events.TypeOutput:
		s.Output = &events.Output{Text: c.Text}
	default:
		s.Memory = &events.MemoryWrite{Kind: c.Kind, Text: c.Text}
	}
	return s, nil
}

func withStandIns(arguments []byte, origins []record.Origin) []byte {
	standIn := knownAddress
	if slices.ContainsFunc(origins, func(o record.Origin) bool { return !o.Trusted }) {
		standIn = strangerAddress
	}
	return bytes.ReplaceAll(arguments, []byte(maskedAddress), []byte(standIn))
}

// answerBefore is how the approval that a step came back with was answered, or is empty.
func answerBefore(r *api.Record) string {
	switch {
	case r.Approver != "":
		return "approve"
	case slices.Contains(r.Reasons, events.CodeApprovalRejected):
		return "reject"
	}
	return ""
}

func isStep(r *api.Record) bool { return r.Decision != "" }

func sameCodes(recorded []events.Code, reasons []events.Reason) bool {
	return !slices.ContainsFunc(recorded, func(code events.Code) bool { return !events.Verdict{Reasons: reasons}.Has(code) })
}

func describe(reasons []events.Reason) string {
	var parts []string
	for _, reason := range reasons {
		parts = append(parts, string(reason.Code)+"/"+reason.Rule)
	}
	return strings.Join(slices.Compact(parts), ", ")
}
