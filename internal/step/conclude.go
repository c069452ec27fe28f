package step

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/provenance"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/session"
)

// How many findings are listed. All are acted on.
const (
	maxVerdictFindings = 1000
	maxRecordFindings  = 100
)

const maxRecordValues = 256

// conclude turns the rulings into the verdict and the record.
func (s *Step) conclude() {
	v := &s.Verdict
	v.Decision, v.Reasons, v.PolicyVersion = s.decision(s.Policy.Observes()), s.grounds(), s.Policy.Version
	if s.Policy.Observes() {
		v.WouldDecide = s.decision(false)
	}
	s.listFindings()
	s.ledgerStands = s.First == nil && !s.Foreign()
	switch {
	case s.First != nil && !s.overtakes(s.First):
		s.repeat()
	case !s.ledgerStands:
		s.Change, s.Unrecorded = session.Change{}, false
	default:
		identity := s.Event.Identity(s.Key)
		s.Change.Event = &identity
		// A refusal is always on record.
		s.Unrecorded = s.Unrecorded && s.decision(false) == events.Allow
	}
	if v.Decision != events.Allow || !s.ledgerStands {
		s.Effect = nil
	}
	if v.Decision != events.Allow {
		s.dropAliases()
	}
	s.shapeContent()
	if !s.Unrecorded {
		s.fillRecord()
	}
}

// overtakes reports whether a retry needs a new answer: a switch now forbids
// what the first let go on, or a write cannot be released twice.
func (s *Step) overtakes(first *events.Verdict) bool {
	return s.killed && first.Decision != events.Deny || s.duplicate && first.Decision == events.Allow
}

// repeat gives a retry its first answer, with the content made again.
func (s *Step) repeat() {
	again := *s.First
	again.Content, again.Findings, again.Tools = s.Verdict.Content, s.Verdict.Findings, s.Verdict.Tools
	s.Verdict, s.Unrecorded, s.Releases = again, true, false
}

// dropAliases forgets the values that the step has numbered, since the model never
// gets their tokens. The session already has those that a parent handed on.
func (s *Step) dropAliases() {
	maps.DeleteFunc(s.Change.Redaction.Aliases, func(token string, _ session.Alias) bool { return s.Session.Redaction.Aliases[token].Number == 0 })
}

func (s *Step) shapeContent() {
	v := &s.Verdict
	switch {
	case v.Decision == events.Duplicate:
		v.Content = events.Content{Result: v.Action.Result}
	case v.Decision != events.Allow:
		v.Content, v.Tools = events.Content{}, nil
	case s.Policy.Observes():
		// The fields of the content are named as those of the data, which the
		// gateway has checked.
		var sent events.Content
		_ = json.Unmarshal(s.Event.Data, &sent)
		sent.Carry = v.Carry
		// A quarantine holds all the same.
		quarantined := map[string]bool{}
		for _, dropped := range v.Dropped {
			if dropped.Code == events.CodeQuarantined {
				quarantined[dropped.ID], sent.Dropped = true, append(sent.Dropped, dropped)
			}
		}
		sent.Items = slices.DeleteFunc(sent.Items, func(item events.Item) bool { return quarantined[item.ID] })
		v.Content = sent
	}
}

func (s *Step) listFindings() {
	v := &s.Verdict
	v.Findings = v.Findings[:min(len(v.Findings), maxVerdictFindings)]
	for i, f := range v.Findings {
		if f.Path != "" {
			// A path is made of the content's own keys.
			path := s.Policy.Scrubber.Text(f.Path, scrub.Scope{}).Stored
			v.Findings[i].Path = clip.Text(path, 200)
		}
	}
}

func (s *Step) fillRecord() {
	e, v, m := s.Event, &s.Verdict, &s.Meta
	v.Record = m.ID
	m.SessionID, m.ParentSession, m.TurnID, m.EventID, m.EventSource = e.SessionID, e.ParentSession, e.TurnID, e.ID, e.Source
	m.UserRef, m.AgentID, m.Roles, m.KeyID = s.UserRef, e.AgentID, s.Roles, e.KeyID
	m.TokensIn, m.TokensOut, m.Model, m.PromptVersion = e.TokensIn, e.TokensOut, e.Model, e.PromptVersion
	m.Decision, m.WouldDecide, m.PolicyVersion, m.Unchecked = v.Decision, v.WouldDecide, v.PolicyVersion, v.Unchecked
	m.Findings = v.Findings[:min(len(v.Findings), maxRecordFindings)]
	m.Tainted, m.Flagged = s.Tainted(), s.Session.Flagged || s.Change.Flagged
	m.ValueDigests = s.valueDigests()
	flagged := slices.ContainsFunc(v.Findings, func(f events.Finding) bool { return f.Type == "INJECTION" })
	m.Original = s.Policy.Originals.Keeps(s.decision(false), flagged, m.Tool)
	for _, reason := range v.Reasons {
		m.Reasons, m.Rules = appendNew(m.Reasons, reason.Code), appendNew(m.Rules, reason.Rule)
	}
	if intent := cmp.Or(s.Change.Intent, s.Session.Intent); intent != nil {
		m.Intent, m.IntentDigest = intent.Name, s.Key.Short("intent", slices.Concat([]string{intent.Name}, intent.Capabilities, intent.Constraints)...)
	}
	if plan := cmp.Or(s.Change.Plan, s.Session.Plan); plan != nil && !s.Change.EndPlan {
		m.PlanDigest = plan.Digest
	}
	if v.Approval != nil {
		m.ApprovalID = v.Approval.ID
	}
	if v.Action != nil {
		m.ActionState, m.Attempt = v.Action.State, v.Action.Attempt
	}
	s.Content.Reasons, s.Content.Intent, s.Content.Approval, s.Content.Action = v.Reasons, v.Intent, v.Approval, v.Action
}

// valueDigests let an analyst ask later which sessions saw a value.
func (s *Step) valueDigests() []string {
	values, more := provenance.Indexed(s.Event.Data, maxRecordValues)
	for i, value := range values {
		values[i] = s.Key.Value(value)
	}
	if more {
		values = append(values, record.MoreValues)
	}
	return values
}

// Recall rebuilds a verdict, but for its content, from its record.
func Recall(m *record.Meta, c *record.Content) *events.Verdict {
	return &events.Verdict{
		Decision: m.Decision, WouldDecide: m.WouldDecide, Unchecked: m.Unchecked, PolicyVersion: m.PolicyVersion, Record: m.ID,
		Reasons: c.Reasons, Intent: c.Intent, Approval: c.Approval, Action: c.Action,
	}
}

func appendNew[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}
