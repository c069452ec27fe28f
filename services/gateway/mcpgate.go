package gateway

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/step"
	"github.com/interlock-guard/interlock/internal/vault"
	"github.com/interlock-guard/interlock/internal/view"
)

// mcpGate turns one caller's use of one server into events.
type mcpGate struct {
	edge *mcpEdge
	mcpCaller
	origin mcpguard.Origin
	// relayed means that the server runs beside the client, and not here.
	relayed bool
	at      events.Attributes
}

var _ mcpguard.Gate = (*mcpGate)(nil)

// gateFor gives a caller one session for all servers and connections, so that
// what one server showed it counts at the next, and no reconnect starts afresh.
func (m *mcpEdge) gateFor(who mcpCaller, origin mcpguard.Origin, relayed bool) *mcpGate {
	return &mcpGate{edge: m, mcpCaller: who, origin: origin, relayed: relayed, at: events.Attributes{
		SessionID: "mcp-" + m.Vault.Root.Tenant(who.Tenant).Short("mcp session", who.KeyID),
		UserID:    cmp.Or(who.User, who.KeyID), AgentID: who.Name, Roles: strings.Join(who.UserRoles, ","),
	}}
}

func (g *mcpGate) policy(ctx context.Context) (*view.State, *policy.Policy, error) {
	control, err := g.edge.View.Current(ctx, 0)
	if err != nil {
		return nil, nil, api.Errorf(http.StatusServiceUnavailable, "%v", view.ErrStale)
	}
	p, err := control.Policies.For(g.Tenant, g.at.SessionID)
	return control, p, err
}

func (g *mcpGate) send(ctx context.Context, data events.Data, edge step.Edge, traceparent string) (events.Verdict, error) {
	var verdict events.Envelope[events.Verdict]
	if slices.ContainsFunc(edge.Unchecked, func(what string) bool { return !slices.Contains(mcpguard.Unscanned, what) }) || len(edge.Unchecked) > len(mcpguard.Unscanned) {
		return verdict.Data, api.Errorf(http.StatusBadRequest, "unchecked takes only these: %v", mcpguard.Unscanned)
	}
	at := g.at
	at.Traceparent = traceparent
	checked, err := step.Make("interlock/mcp", uuid.NewString(), at, data)
	if err != nil {
		return verdict.Data, err
	}
	edge.Standing, edge.Relayed, edge.Server = true, g.relayed, g.origin.Server
	checked.Edge = edge
	answer, err := g.edge.sender.Send(ctx, g.Caller, checked)
	if err == nil {
		err = json.Unmarshal(answer, &verdict)
	}
	return verdict.Data, err
}

// ticket is what the gate needs of a call when it hears of it again. It is sealed
// for one caller and one purpose, so nobody can name another's action.
type ticket struct {
	Action   string `json:"action,omitempty"`
	Attempt  int    `json:"attempt,omitzero"`
	Writes   bool   `json:"writes,omitzero"`
	Approval string `json:"approval,omitempty"`
}

const (
	forReport = "report"
	forAnswer = "answer"
)

func (g *mcpGate) binding(purpose string) string {
	if g.relayed {
		purpose += " by relay"
	}
	return purpose + " " + g.at.SessionID
}

func (g *mcpGate) seal(purpose string, t ticket) (string, error) {
	sealed, err := vault.SealJSON(g.edge.tickets, g.binding(purpose), &t)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

func (g *mcpGate) open(purpose, text string) (ticket, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // what is damaged does not open
	t, err := vault.OpenJSON[ticket](g.edge.tickets, g.binding(purpose), sealed)
	if err != nil {
		return t, api.Errorf(http.StatusBadRequest, "this request's state is not one that this caller was given")
	}
	return t, nil
}

// Call implements [mcpguard.Gate].
func (g *mcpGate) Call(ctx context.Context, call mcpguard.Call) (ruling mcpguard.Ruling, err error) {
	if call.Answer != nil {
		if err := g.answer(ctx, call.Answer); err != nil {
			return ruling, err
		}
	}
	control, p, err := g.policy(ctx)
	if err != nil {
		return ruling, err
	}
	name := g.nameIn(p, call.Tool.Name)
	refusals, err := g.examine(ctx, control, p, name, call.Tool, false)
	if err != nil {
		return ruling, err
	}
	data := events.ToolCall{ActionID: "mcp-" + uuid.NewString(), Tool: name, Arguments: []byte(call.Arguments)}
	ruling.Verdict, err = g.send(ctx, data, step.Edge{Refusals: refusals}, call.Traceparent)
	switch v := ruling.Verdict; {
	case err != nil:
	case v.Allowed():
		writes := !v.Action.Deadline.IsZero()
		if tool := p.Tools[name]; !writes && tool != nil {
			v.Action.Deadline = time.Now().Add(time.Duration(tool.Timeout))
		}
		ruling.Ticket, err = g.seal(forReport, ticket{Action: cmp.Or(v.Action.ID, data.ActionID), Attempt: v.Action.Attempt, Writes: writes})
	case v.Decision == events.RequireApproval:
		ruling.Confirmable = g.confirms && v.Approval.By == events.ByUser
		ruling.Ticket, err = g.seal(forAnswer, ticket{Approval: v.Approval.ID})
	}
	return ruling, err
}

// answer passes on what the user said. A no always counts; a yes only from a
// caller whose model cannot have written it. The tool gate holds both to the
// approvals that this very user may answer.
func (g *mcpGate) answer(ctx context.Context, said *mcpguard.Answer) error {
	t, err := g.open(forAnswer, said.Ticket)
	if err != nil || said.Accepts && !g.confirms {
		return err
	}
	answer := api.Answer{ID: t.Approval, Decision: "reject", User: g.at.UserID}
	if said.Accepts {
		answer.Decision = "approve"
	}
	body, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, bus.StepTimeout)
	defer cancel()
	forUser := g.Caller
	forUser.Role = api.Platform
	if _, err := api.AnswerApproval.Ask(ctx, g.edge.Bus.Conn, forUser, nil, body); api.StatusOf(err) == http.StatusServiceUnavailable {
		return err
	}
	return nil // if it took no answer, the verdict on the call says how it stands
}

// Report implements [mcpguard.Gate].
func (g *mcpGate) Report(ctx context.Context, report mcpguard.Report) (events.Verdict, error) {
	t, err := g.open(forReport, report.Ticket)
	if err != nil {
		return events.Verdict{}, err
	}
	data := events.ToolResult{ActionID: t.Action, Attempt: t.Attempt, Status: g.statusOf(report.Outcome, t.Writes), Result: []byte(report.Result)}
	v, err := g.send(ctx, data, step.Edge{Unchecked: report.Unchecked}, report.Traceparent)
	if status := api.StatusOf(err); data.Result != nil && (status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge) {
		// The outcome goes on record even so.
		data.Result = nil
		_, _ = g.send(ctx, data, step.Edge{}, report.Traceparent)
	}
	return v, err
}

// statusOf says failed, which frees an action and returns its budget, only where
// the gateway itself saw that nothing was changed.
func (g *mcpGate) statusOf(outcome mcpguard.Outcome, writes bool) events.ActionState {
	switch {
	case outcome == mcpguard.Done:
		return events.Succeeded
	case !g.relayed && (outcome == mcpguard.Refused || outcome == mcpguard.Erred && !writes):
		return events.Failed
	}
	return events.Unknown
}

// maxSource is how much of an address names a source.
const maxSource = 512

// Read implements [mcpguard.Gate].
func (g *mcpGate) Read(ctx context.Context, reading mcpguard.Reading) (events.Verdict, error) {
	if !slices.Contains(mcpguard.Kinds, reading.Kind) {
		return events.Verdict{}, api.Errorf(http.StatusBadRequest, "kind must be one of %v", mcpguard.Kinds)
	}
	_, p, err := g.policy(ctx)
	if err != nil {
		return events.Verdict{}, err
	}
	// A model may have written the address, and an id goes on record in the clear.
	id := p.Scrubber.Text(reading.Source, scrub.Scope{}).Stored
	id = cmp.Or(clip.Text(id, maxSource), "-")
	data := events.Context{Items: make([]events.Item, len(reading.Texts))}
	for i, text := range reading.Texts {
		data.Items[i] = events.Item{ID: id, Kind: string(reading.Kind), Text: text}
	}
	return g.send(ctx, data, step.Edge{Unchecked: reading.Unchecked}, "")
}
