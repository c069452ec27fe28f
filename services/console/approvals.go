package console

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

// maxCards is how many of each list are shown, the oldest first.
const maxCards = 50

type inbox struct {
	Approvals         []api.Approval
	Unknown           []api.Action
	Waiting, Doubtful int
}

var approvalsPage = page[inbox]{"approvals", "approvals", "Approvals", func(v *visit) (inbox, error) {
	unknown, err := ask(v, api.ListUnknownActions, api.None{})
	in := inbox{Doubtful: len(unknown.Actions)}
	if in.Unknown = unknown.Actions[:min(in.Doubtful, maxCards)]; err != nil || !v.Approves() {
		return in, err
	}
	waiting, err := ask(v, api.ListApprovals, api.None{})
	in.Waiting = len(waiting.Approvals)
	in.Approvals = waiting.Approvals[:min(in.Waiting, maxCards)]
	return in, err
}}

// Approves is false for a responder, who only resolves.
func (v *visit) Approves() bool { return v.may(api.ListApprovals.Spec) }

// call is an action as a card shows it.
type call struct {
	api.Action
	V *visit
}

// Call prepares an action for the template of that name.
func (v *visit) Call(a api.Action) call { return call{a, v} }

type argument struct{ Name, JSON string }

// Values are the arguments, each whole and as JSON: a string keeps its quotes
// and escapes, so that it cannot pose as a number or as the next argument.
func (c call) Values() []argument {
	var fields map[string]jsontext.Value
	if len(c.Arguments) > 0 && json.Unmarshal(c.Arguments, &fields) != nil {
		return []argument{{"(all)", string(c.Arguments)}}
	}
	var arguments []argument
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		arguments = append(arguments, argument{name, indent(fields[name])})
	}
	return arguments
}

func answer(v *visit) (notice, error) {
	a, err := ask(v, api.AnswerApproval, api.Answer{ID: v.Form("approval"), Decision: v.Form("decision")})
	switch a.State {
	case api.ApprovalRejected:
		return notice{Text: fmt.Sprintf("Rejected: %s will not run.", a.Tool)}, err
	case api.ApprovalPending:
		return notice{Text: fmt.Sprintf("Your approval of %s is on record. It has %d of the %d that it needs.", a.Tool, len(a.Approvers), a.Needed)}, err
	}
	return notice{Text: fmt.Sprintf("Approved: %s may run once, with exactly these arguments.", a.Tool)}, err
}

// resolve takes the action from the address, where any id survives a browser.
func resolve(v *visit) (notice, error) {
	status := events.ActionState(v.Form("status"))
	a, err := ask(v.In(v.query.Get("of")), api.ResolveAction, api.Resolution{
		ID: v.query.Get("action"), User: v.query.Get("user"), Status: status, Reason: v.Form("reason"),
	})
	if err == nil {
		v.query = nil // the next address has no need of the user's id
	}
	return notice{Text: fmt.Sprintf("The call of %s is on record as %s.", a.Tool, status)}, err
}
