// Package plan checks what the model means to do before it does any of it. A
// plan grants nothing: it only narrows the calls that pass without a hold.
package plan

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/pipeline"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/session"
	"github.com/interlock-guard/interlock/internal/step"
)

// Judges decide this service's events.
var Judges = step.Judges{events.TypePlan: judge}

// Start runs the service on a node.
func Start(ctx context.Context, n *node.Node) error { return pipeline.Serve(ctx, n, "plan", Judges) }

// planned is a step, read.
type planned struct {
	tool *policy.Tool // nil if there is no such tool
	name string
	// arguments are those that the plan fixes.
	arguments map[string]any
}

func judge(s *step.Step) error {
	plan, err := step.Data[events.Plan](s)
	if err != nil {
		return err
	}
	s.CheckBreaker()
	if plan.Steps == nil {
		var understood bool
		if plan.Steps, understood = parseReAct(plan.Text); !understood {
			s.Refuse(events.CodeInvalidPlan, "react", "The plan has no Action line and no Final Answer, or more than 1,000 actions.")
		}
	}
	steps := make([]planned, len(plan.Steps))
	for i, raw := range plan.Steps {
		steps[i] = planned{tool: s.Policy.Lookup(raw.Tool, s.Event.Tenant), name: raw.Tool, arguments: fixed(raw.Arguments)}
		kept := events.PlanStep{Tool: screen.Stored(s, raw.Tool), Thought: screen.Stored(s, raw.Thought)}
		if raw.Arguments != nil {
			kept.Arguments = screen.Arguments(s, raw.Arguments)
		}
		s.Content.Steps = append(s.Content.Steps, kept)
	}
	checkSteps(s, steps)
	checkConflicts(s, steps)
	if s.Proceeds() {
		s.Change.Plan = accept(s, steps)
	}
	return nil
}

// unknownYet matches what models write for a value that an earlier step will give.
var unknownYet = regexp.MustCompile(`^(<.*>|\{\{.*\}\}|\$[{A-Za-z].*|#E[0-9]+|\?+)$`)

func fixed(raw []byte) map[string]any {
	value, _ := jsonv.Decode(raw) // a step with no arguments fixes none
	arguments, _ := value.(map[string]any)
	maps.DeleteFunc(arguments, func(_ string, v any) bool {
		text, _ := v.(string)
		return v == nil || unknownYet.MatchString(text)
	})
	return arguments
}

// checkSteps walks the plan as if it ran after what the session has done.
func checkSteps(s *step.Step, steps []planned) {
	if len(steps) > s.Policy.Limits.ToolCalls {
		s.Refuse(events.CodeLimit, "tool_calls", "The plan has more steps than a turn may have calls.")
	}
	rights := s.Rights()
	past := policy.Past{Called: map[string]bool{}, Read: s.Session.Past.Read}
	maps.Copy(past.Called, s.Session.Past.Called)
	for _, p := range steps {
		if reason := s.Policy.Barred(p.name, rights); reason != nil {
			s.RefuseFor(*reason)
		}
		if p.tool != nil {
			s.RefuseFor(s.Policy.OutOfOrder(p.tool, past)...)
			past.Called[p.name], past.Read = true, past.Read.Max(p.tool.Returns)
		}
	}
}

func checkConflicts(s *step.Step, steps []planned) {
	for _, conflict := range s.Policy.Conflicts {
		first := map[string]string{} // the tool, by the value of the argument that must agree
		for _, p := range steps {
			value, has := p.arguments[conflict.Same]
			if !slices.Contains(conflict.Tools, p.name) || conflict.Same != "" && !has {
				continue
			}
			about := jsonv.Text(value)
			if other := first[about]; other == "" {
				first[about] = p.name
			} else if other != p.name {
				s.Refuse(events.CodeInvalidPlan, conflict.Name, other+" and "+p.name+" contradict each other. Plan only one of them.")
			}
		}
	}
}

// accept gives the plan as the session keeps it.
func accept(s *step.Step, steps []planned) *session.Plan {
	// What the earlier plan still covers may be planned again, once.
	var earlier *session.Plan
	if s.Session.Plan != nil && s.Tainted() {
		earlier = &session.Plan{Steps: slices.Clone(s.Session.Plan.Steps)}
	}
	plan := &session.Plan{}
	var parts []string
	for _, p := range steps {
		if p.tool == nil {
			continue // only in observe mode
		}
		kept := session.Step{Tool: p.name, Arguments: s.ArgumentDigests(p.arguments)}
		if earlier != nil && p.tool.Effect != provenance.Read {
			found := earlier.Find(kept.Tool, kept.Arguments)
			if kept.Late = found == 0; found > 0 && p.tool.Effect.Writes() {
				earlier.Steps[found-1].Spent = true
			}
		}
		plan.Steps, parts = append(plan.Steps, kept), append(parts, p.name, jsonv.Canonical(p.arguments))
	}
	plan.Digest = s.Key.Short("plan", parts...)
	return plan
}
