package toolgate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/screen"
)

// check runs every check on a call that has not been released. They all run
// again when a held call comes back with its approval.
func (c *call) check() error {
	if !c.waited {
		c.count()
	}
	if reason := c.Policy.Barred(c.name, c.Rights()); reason != nil {
		c.RefuseFor(*reason)
		if reason.Code == events.CodeUnknownTool {
			return nil
		}
	}
	if err := c.checkOrder(); err != nil {
		return err
	}
	wellFormed := c.checkArguments()
	c.checkRun()
	c.checkInward()
	c.checkSecrets()
	c.checkOrigins()
	c.checkPlan()
	c.checkRisk()
	c.facts = c.gatherFacts()
	if !wellFormed || !c.lookUp() {
		return nil // rules and budgets would only fail on what is missing
	}
	c.checkRules()
	if err := c.checkTwins(); err != nil {
		return err
	}
	return c.checkBudgets()
}

// checkOrder asks after sub-agents only where they can change the verdict.
func (c *call) checkOrder() error {
	c.RefuseFor(c.Policy.OutOfOrder(c.tool, c.Session.Past)...)
	if c.Event.Edge.Standing || c.Tainted() && !c.Policy.MayForbid(c.tool) {
		return nil
	}
	theirs, err := c.HearSubAgents()
	c.RefuseFor(c.Policy.Forbids(c.tool, theirs)...)
	return err
}

func (c *call) checkArguments() (wellFormed bool) {
	for _, violation := range c.tool.Checker.Check(c.arguments) {
		c.Refuse(events.CodeInvalidArguments, violation.Rule, violation.Message)
	}
	if c.tool.Shape == nil {
		return true
	}
	faults := c.tool.Shape.Check(c.values)
	for _, fault := range faults[:min(len(faults), 5)] {
		// The path is made of keys that the model wrote.
		for i, key := range fault.Path {
			key = screen.Stored(c.Step, key)
			fault.Path[i] = clip.Text(key, 64)
		}
		c.Refuse(events.CodeInvalidArguments, "schema", fault.About("arguments")+".")
	}
	return len(faults) == 0
}

// checkSecrets keeps credentials from leaving. In content there is no reason for
// one; another argument may be meant to take one, so an approver decides.
func (c *call) checkSecrets() {
	isSecret := func(f events.Finding) bool { return f.Type == "SECRET" }
	if c.tool.Effect == provenance.Read || !slices.ContainsFunc(c.Verdict.Findings, isSecret) {
		return
	}
	refusal := events.Reason{Code: events.CodeSensitiveData, Rule: "secret", Message: "The content holds a secret, such as a key or a password. Leave it out."}
	if slices.ContainsFunc(c.Verdict.Findings, func(f events.Finding) bool { return isSecret(f) && c.tool.Content.CoverPointer(f.Path) }) {
		c.RefuseFor(refusal)
		return
	}
	// Each string is scanned alone: a field that is named "password" is no leak.
	_ = normal.Strings(c.arguments, func(s normal.String) { // it was decoded before
		switch {
		case !slices.ContainsFunc(c.Policy.Scrubber.Find(s.Text), isSecret):
		case c.tool.Content.Cover(s.Keys): // of very many findings, the last have no path
			c.RefuseFor(refusal)
		default:
			c.Hold(events.ByApprover, events.Reason{Code: events.CodeSensitiveData, Rule: "secret", Message: "An argument holds a secret, so an approver must agree."})
		}
	})
}

func (c *call) checkOrigins() {
	c.checked = c.Tracker().Check(c.tool.Tool, c.arguments, c.Tainted())
	for _, hold := range c.checked.Holds {
		c.Hold(events.ByUser, hold.Reason)
	}
	for _, origin := range c.checked.Origins {
		// A trusted field or link is not enough for every tool.
		held := slices.ContainsFunc(c.checked.Holds, func(h provenance.Hold) bool { return h.Origin == origin })
		trusted := !held && origin.From != provenance.FromUntrusted && origin.From != provenance.FromNowhere
		c.Meta.Origins = append(c.Meta.Origins, record.Origin{Argument: screen.Spelled(c.Step, "", origin.Argument), From: origin.String(), Trusted: trusted})
	}
}

func (c *call) checkPlan() {
	plan := c.Session.Plan
	if plan == nil {
		return
	}
	sent, _ := decodeObject(c.sent) // it was checked on its way in
	if c.planStep = plan.Find(c.name, c.ArgumentDigests(sent)); c.planStep == 0 {
		c.Hold(events.ByUser, events.Reason{
			Code: events.CodePlanDrift, Rule: "plan",
			Message: "This call of " + c.name + " is not in the accepted plan. Keep to the plan, or have the user confirm.",
		})
	}
}

func (c *call) checkRisk() {
	switch c.tool.Risk {
	case policy.Medium:
		c.Hold(events.ByUser, events.Reason{Code: events.CodeRisk, Rule: "risk", Message: c.name + " needs the user's confirmation. Once it is given, send the same call again."})
	case policy.High:
		c.Hold(events.ByApprover, events.Reason{Code: events.CodeRisk, Rule: "risk", Message: c.name + " needs an approver. Once it is approved, send the same call again."})
	}
}

func (c *call) gatherFacts() *policy.Facts {
	facts := &policy.Facts{
		Tool: c.name, Tenant: c.Event.Tenant, User: c.Event.UserID, Agent: c.Event.AgentID, Roles: c.Roles,
		Tainted: c.Tainted(), Flagged: c.Session.Flagged, Now: c.Now, Arguments: c.values,
	}
	if c.Session.Intent != nil {
		facts.Intent = c.Session.Intent.Name
	}
	return facts
}

// lookUp asks the system of record, and reports whether the rules have all they
// need. A call that is already refused does not reach it.
func (c *call) lookUp() bool {
	endpoint := c.tool.Lookup
	if endpoint == nil || c.Refused() {
		return endpoint == nil
	}
	address, err := endpoint.ExpandArguments(c.values)
	if err != nil {
		c.Refuse(events.CodeInvalidArguments, "lookup", fmt.Sprintf("The argument %v.", err))
		return false
	}
	c.facts.Resource, err = c.Lookup(outcall.Request{URL: address, Bearer: endpoint.Bearer, Tenant: c.Event.Tenant, User: c.Event.UserID})
	if err != nil {
		c.Refuse(events.CodeLookupFailed, "lookup", fmt.Sprintf("The system of record could not confirm this call: %v.", err))
		return false
	}
	c.Content.Resource = screen.Resource(c.Step, c.facts.Resource)
	return true
}

// resourceVersion is what an approval is bound to. A resource that has no
// version is bound whole.
func (c *call) resourceVersion() string {
	object, _ := c.facts.Resource.(map[string]any)
	switch {
	case c.facts.Resource == nil:
		return ""
	case object["version"] != nil:
		return jsonv.Text(object["version"])
	}
	return c.Key.Digest("resource", jsonv.Canonical(c.facts.Resource))
}

func (c *call) checkRules() {
	for _, rule := range c.Policy.RulesFor(c.tool, c.Session.Intents()) {
		// An error is not passed on, since it may quote an argument.
		switch applies, err := rule.Applies(c.facts); {
		case err != nil:
			c.Refuse(events.CodeRule, rule.Name, "The rule "+rule.Name+" could not be evaluated: a value that it needs is missing or of another type.")
		case applies && rule.Then == events.RequireApproval:
			c.Hold(events.ByApprover, events.Reason{Code: events.CodeRule, Rule: rule.Name, Message: cmp.Or(rule.Message, "The rule "+rule.Name+" asks for an approver.")})
		case applies:
			c.Refuse(events.CodeRule, rule.Name, cmp.Or(rule.Message, "The rule "+rule.Name+" refuses this call."))
			if trip := rule.Kill; trip != nil && trip.Scope == kill.Session {
				c.tripping = rule
			} else if trip != nil {
				c.Trip(rule.Name, trip.Scope, time.Duration(trip.TTL))
			}
		}
	}
}

func (c *call) checkTwins() (err error) {
	if !c.tool.Effect.Writes() || c.Refused() {
		return nil
	}
	if c.twins, err = action.FindTwins(c.Ledger, c.entry); err == nil && len(c.twins.Open) > 0 {
		c.Hold(events.ByApprover, events.Reason{
			Code: events.CodePossibleDuplicate, Rule: "single-release",
			Message: "The same call is under way, or its outcome is unknown. Report or wait for that result; do not try again.",
		})
	}
	return err
}
