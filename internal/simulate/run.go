package simulate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Result is how a case went.
type Result struct {
	Name string `json:"name"`
	// Failure names the first step that went otherwise, with file and line.
	Failure string `json:"failure,omitempty"`
}

func (r Result) String() string {
	if r.Failure == "" {
		return "ok    " + r.Name
	}
	return "FAIL  " + r.Name + "\n      " + r.Failure
}

// Run plays every case.
func (s *Suite) Run(p *policy.Policy, judges step.Judges) []Result {
	results := make([]Result, len(s.Cases))
	for i, c := range s.Cases {
		results[i].Name = c.Name
		play := &play{World: New(p, judges), who: c.Who}
		play.Tenant, play.MaxRisk = cmp.Or(c.Tenant, play.Tenant), cmp.Or(c.MaxRisk, play.MaxRisk)
		for j, step := range c.Steps {
			if err := play.take(step); err != nil {
				results[i].Failure = s.doc.Remark(yamlv.Path{}.At("cases", i).At("steps", j), "%v", err).Error()
				break
			}
		}
	}
	return results
}

// play is a case under way.
type play struct {
	*World
	who      Who
	calls    int
	action   string // the last call's
	approval string // the last hold's
}

func (p *play) take(s Step) error {
	if s.Answer != "" || s.Wait != 0 {
		if err := p.setResource(s); err != nil {
			return err
		}
		if p.Now = p.Now.Add(time.Duration(s.Wait)); s.Answer == "" {
			return nil
		}
		return p.Answer(p.approval, s.Answer == "approve")
	}
	v, err := p.send(s)
	if err != nil {
		return err
	}
	return s.check(v)
}

// Play decides a step that is an event, and leaves it to the caller to check the verdict.
func (w *World) Play(s Step) (events.Verdict, error) { return (&play{World: w}).send(s) }

func (p *play) setResource(s Step) (err error) {
	if s.Resource != nil {
		p.Resource, err = jsonv.Decode(s.Resource)
	}
	return err
}

func (p *play) send(s Step) (events.Verdict, error) {
	if err := p.setResource(s); err != nil {
		return events.Verdict{}, err
	}
	if s.Roles == nil {
		s.Roles = p.who.Roles
	}
	outcome, err := p.Send(events.Attributes{
		SessionID: cmp.Or(s.Session, p.who.Session, "session"), UserID: cmp.Or(s.User, p.who.User, "user"), AgentID: cmp.Or(s.Agent, p.who.Agent),
		Roles: strings.Join(s.Roles, ","), ParentSession: cmp.Or(s.Parent, p.who.Parent), TokensOut: s.Tokens,
	}, p.data(s))
	if err != nil {
		return events.Verdict{}, err
	}
	if approval := outcome.Verdict.Approval; approval != nil {
		p.approval = approval.ID
	}
	return outcome.Verdict, nil
}

// data fills in what a case may leave out: a new call's id, and that a result is
// the success of the last call.
func (p *play) data(s Step) events.Data {
	switch {
	case s.Call != nil:
		call := *s.Call
		p.calls++
		call.ActionID = cmp.Or(call.ActionID, "call-"+strconv.Itoa(p.calls))
		p.action = call.ActionID
		return call
	case s.Result != nil:
		result := *s.Result
		result.ActionID, result.Status = cmp.Or(result.ActionID, p.action), cmp.Or(result.Status, events.Succeeded)
		return result
	case s.Message != nil:
		return s.Message
	case s.Context != nil:
		return s.Context
	case s.Plan != nil:
		return s.Plan
	case s.Output != nil:
		return s.Output
	}
	return s.Memory
}

func (s Step) check(v events.Verdict) error {
	var grounds, words []string
	for _, r := range v.Reasons {
		grounds, words = append(grounds, string(r.Code), r.Rule), append(words, fmt.Sprintf("%s/%s: %s", r.Code, r.Rule, r.Message))
	}
	// A policy is tested for what it would do, also while it only observes.
	decision, want := cmp.Or(v.WouldDecide, v.Decision), cmp.Or(s.Expect, events.Allow)
	switch {
	case decision != want:
		return fmt.Errorf("expected %s, got %s %v", want, decision, words)
	case slices.ContainsFunc(s.Reasons, func(r string) bool { return !slices.Contains(grounds, r) }):
		return fmt.Errorf("expected the reasons %v, got %v", s.Reasons, words)
	case s.Intent != "" && (v.Intent == nil || v.Intent.Name != s.Intent):
		return fmt.Errorf("expected the intent %s, got %+v", s.Intent, v.Intent)
	case s.Tools != nil && !slices.Equal(slices.Sorted(slices.Values(s.Tools)), v.Tools):
		return fmt.Errorf("expected the tools %v, got %v", s.Tools, v.Tools)
	case s.Text != nil && (v.Text == nil || *v.Text != *s.Text):
		return fmt.Errorf("expected the text %q, got %q", *s.Text, *cmp.Or(v.Text, new("")))
	}
	return nil
}
