package policy

import (
	"fmt"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/provenance"
)

// Rights are what the tools of a session depend on. No model wrote any of it.
type Rights struct {
	Tenant string
	Roles  []string
	// MaxRisk is the environment's ceiling.
	MaxRisk Risk
	// Intents are the session's own and those of the sessions that delegated to
	// it. Each must open a tool. A nil one was never declared.
	Intents []*events.Intent
}

// Visible lists, sorted, the tools that the model may be shown. Observe mode
// hides none.
func (p *Policy) Visible(r Rights) []string {
	visible := []string{}
	for _, name := range p.toolNames {
		if code := p.bars(p.Tools[name], r); code == "" || p.Observes() && code != events.CodeUnknownTool {
			visible = append(visible, name)
		}
	}
	return visible
}

// Lookup finds a tool that the tenant has.
func (p *Policy) Lookup(name, tenant string) *Tool {
	if t := p.Tools[name]; t != nil && t.Tenants.Cover(tenant) {
		return t
	}
	return nil
}

// Barred returns the reason why a tool is not visible, or nil. The reason never
// repeats an unknown name, which is a model's own text.
func (p *Policy) Barred(name string, r Rights) *events.Reason {
	t := p.Tools[name]
	reason := events.Reason{Code: p.bars(t, r)}
	switch reason.Code {
	case "":
		return nil
	case events.CodeUnknownTool:
		reason.Rule, reason.Message = "tools", "There is no such tool. Use only the tools that you were shown."
		if len(p.Tools) == 0 {
			reason.Message = "The policy has no tools. To add this one, list it under `tools:` with its effect and risk " +
				"in a policy file, and run `interlock up --policy FILE` or `interlock policy apply FILE`."
		}
	case events.CodeForbiddenTool:
		reason.Rule, reason.Message = "risk", name+" is forbidden."
	case events.CodeRisk:
		reason.Rule, reason.Message = "max-risk", fmt.Sprintf("%s is above the %s risk that this environment allows.", name, r.MaxRisk)
	case events.CodeRole:
		reason.Rule, reason.Message = "roles", "This user has no role that may use "+name+"."
	default:
		reason.Rule, reason.Message = "intents", name+" is not part of what the user asked for. Ask the user what they want done."
	}
	return &reason
}

func (p *Policy) bars(t *Tool, r Rights) events.Code {
	switch {
	case t == nil || !t.Tenants.Cover(r.Tenant):
		return events.CodeUnknownTool
	case t.Risk == Forbidden:
		return events.CodeForbiddenTool
	case t.Risk.Above(r.MaxRisk):
		return events.CodeRisk
	case t.Roles != nil && !slices.ContainsFunc(t.Roles, func(role string) bool { return slices.Contains(r.Roles, role) }):
		return events.CodeRole
	case slices.ContainsFunc(r.Intents, func(intent *events.Intent) bool { return !p.opens(intent, t) }):
		return events.CodeIntent
	}
	return ""
}

func (p *Policy) opens(intent *events.Intent, t *Tool) bool {
	switch {
	case len(p.Intents) == 0:
		return true
	case intent == nil || intent.Clarify:
		return t.Effect == provenance.Read
	}
	return !slices.ContainsFunc(t.Capabilities, func(c string) bool { return !slices.Contains(intent.Capabilities, c) })
}
