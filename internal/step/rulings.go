package step

import (
	"slices"

	"github.com/interlock-guard/interlock/events"
)

// maxReasons keeps a verdict readable, however much is wrong.
const maxReasons = 20

// Hold is a reason to ask a person.
type Hold struct {
	events.Reason
	By events.Party
}

// rulings are what the checks have said so far. They only ever tighten.
type rulings struct {
	reasons []events.Reason
	holds   []Hold
	// refused is final unless the policy only observes; stopped is final.
	refused, stopped bool
	killed           bool
	duplicate        bool
}

// Refuse denies the step. message must be safe to show the model.
func (s *Step) Refuse(code events.Code, rule, message string) {
	s.RefuseFor(events.Reason{Code: code, Rule: rule, Message: message})
}

// RefuseFor denies the step for each of the reasons; none is no refusal.
func (s *Step) RefuseFor(reasons ...events.Reason) {
	for _, reason := range reasons {
		s.refused = true
		if len(s.reasons) < maxReasons && !slices.Contains(s.reasons, reason) {
			s.reasons = append(s.reasons, reason)
		}
	}
}

// Stop denies the step in observe mode too.
func (s *Step) Stop(code events.Code, rule, message string) {
	s.Refuse(code, rule, message)
	s.stopped = true
}

// Hold makes the step wait for a person. The judge must then ask for an approval.
func (s *Step) Hold(by events.Party, reason events.Reason) {
	if hold := (Hold{reason, by}); len(s.holds) < maxReasons || by == events.ByApprover {
		if !slices.Contains(s.holds, hold) {
			s.holds = append(s.holds, hold)
		}
	}
}

// Holds are the reasons to wait that no approval has answered.
func (s *Step) Holds() []Hold { return s.holds }

// Approved lifts the holds.
func (s *Step) Approved() { s.holds = nil }

// Duplicate answers that the action was already released.
func (s *Step) Duplicate() { s.duplicate = true }

// Refused reports whether the step will be denied.
func (s *Step) Refused() bool { return s.stopped || s.refused && !s.Policy.Observes() }

// Proceeds reports whether the step will be allowed, as things stand.
func (s *Step) Proceeds() bool { return s.decision(s.Policy.Observes()) == events.Allow }

// Unopposed reports whether it would be allowed also if the policy did not only observe.
func (s *Step) Unopposed() bool { return s.decision(false) == events.Allow }

// Objected reports whether a refusal or a hold has one of the codes.
func (s *Step) Objected(codes ...events.Code) bool {
	return s.RefusedFor(codes...) || slices.ContainsFunc(s.holds, func(h Hold) bool { return slices.Contains(codes, h.Code) })
}

// RefusedFor reports whether a refusal has one of the codes.
func (s *Step) RefusedFor(codes ...events.Code) bool {
	return slices.ContainsFunc(s.reasons, func(r events.Reason) bool { return slices.Contains(codes, r.Code) })
}

func (r *rulings) decision(observing bool) events.Decision {
	switch {
	case r.stopped || r.refused && !observing:
		return events.Deny
	case r.duplicate:
		return events.Duplicate
	case len(r.holds) > 0 && !observing:
		return events.RequireApproval
	}
	return events.Allow
}

// grounds are the reasons for the decision. A refusal leaves out the holds,
// which would tell the model to seek an approval that cannot help.
func (r *rulings) grounds() []events.Reason {
	if r.refused {
		return r.reasons
	}
	var reasons []events.Reason
	for _, hold := range r.holds {
		reasons = append(reasons, hold.Reason)
	}
	if r.duplicate {
		reasons = append(reasons, events.Reason{
			Code: events.CodeAlreadyReleased, Rule: "single-release",
			Message: "This action was already released. Do not run it again; its state says how it stands.",
		})
	}
	return reasons
}
