package mcpguard

import (
	"context"
	"errors"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/events"
)

// call gates a call, runs it, and screens what comes back.
func (g *Guard) call(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	tool, err := g.definition(ctx, r.Params.Name)
	if err != nil {
		return nil, err
	}
	call := callOf(r, tool)
	if call.Arguments != nil && !call.Arguments.IsValid() {
		return failure("The arguments repeat a key or are not UTF-8, so the tool was not run.", nil), nil
	}
	// A release that nobody hears of would leave the action unknown.
	ruling, err := g.gate.Call(context.WithoutCancel(ctx), call)
	switch v := ruling.Verdict; {
	case err != nil:
		return failure(unavailable(err).Error()+"\nThe tool was not run.", nil), nil
	case v.Decision == events.RequireApproval:
		return held(r, ruling), nil
	case !v.Allowed():
		return failure(explain("Interlock refused this call, and the tool was not run.", v), metaOf(v)), nil
	}
	result, outcome := g.run(ctx, r, ruling.Verdict)
	content := takeApart(result)
	report := Report{Ticket: ruling.Ticket, Outcome: outcome, Unchecked: content.unchecked, Traceparent: traceparentOf(r)}
	report.Result, err = content.payload()
	v, reportErr := g.gate.Report(context.WithoutCancel(ctx), report)
	if err == nil && reportErr == nil && v.Allowed() {
		if result, err = content.rebuild(v.Result); err == nil {
			result.Meta = metaOf(v)
			return result, nil
		}
	}
	const withheld = "The tool was run, so do not call it again, but Interlock withholds its result."
	switch {
	case reportErr != nil:
		return failure(withheld+"\n"+unavailable(reportErr).Error(), nil), nil
	case err != nil:
		return failure(withheld+"\nIt is too large or malformed.", metaOf(v)), nil //nolint:nilerr // the model is told in the result
	}
	return failure(explain(withheld, v), metaOf(v)), nil
}

// callUnknown puts the attempt on record, and gives the protocol's error.
func (g *Guard) callUnknown(ctx context.Context, r *mcp.CallToolRequest) error {
	ruling, err := g.gate.Call(ctx, callOf(r, Definition{Name: r.Params.Name}))
	if err != nil {
		return unavailable(err)
	}
	if ruling.Verdict.Allowed() { // as in observe mode
		_, _ = g.gate.Report(ctx, Report{Ticket: ruling.Ticket, Outcome: Refused})
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: explain("Interlock refused this call: the server has no such tool.", ruling.Verdict)}
}

func callOf(r *mcp.CallToolRequest, tool Definition) Call {
	call := Call{Tool: tool, Traceparent: traceparentOf(r), Answer: answerOf(r.Params)}
	if arguments := r.Params.Arguments; len(arguments) > 0 && string(arguments) != "null" {
		call.Arguments = []byte(arguments)
	}
	return call
}

func traceparentOf(r *mcp.CallToolRequest) string {
	traceparent, _ := r.Params.Meta["traceparent"].(string)
	return traceparent
}

// run sends the arguments that were judged, and nothing else of the request.
func (g *Guard) run(ctx context.Context, r *mcp.CallToolRequest, v events.Verdict) (*mcp.CallToolResult, Outcome) {
	if ctx.Err() != nil {
		return failure("The call was cancelled before it ran.", nil), Refused
	}
	params := &mcp.CallToolParams{Name: r.Params.Name, Arguments: v.Arguments}
	if v.Arguments == nil {
		params.Arguments = nil
	}
	if token := r.Params.GetProgressToken(); token != nil {
		defer g.upstream.follow(params, func(progress, total float64) {
			_ = r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: progress, Total: total})
		})()
	}
	limited := ctx
	if v.Action != nil && !v.Action.Deadline.IsZero() {
		var cancel context.CancelFunc
		limited, cancel = context.WithDeadline(ctx, v.Action.Deadline)
		defer cancel()
	}
	result, err := g.upstream.CallTool(limited, params)
	answer, answered := serversError(err)
	switch {
	case answered && (answer.Code == jsonrpc.CodeInvalidParams || answer.Code == jsonrpc.CodeMethodNotFound):
		return failure(answer.Message, nil), Refused
	case answered:
		return failure(answer.Message, nil), Erred
	case err != nil:
		return failure("The MCP server gave no answer, so nobody knows whether the tool ran.", nil), Lost
	case result.NeedsInput() || result.InputRequests != nil:
		return failure("The MCP server asked the client for input, which Interlock does not pass on.", nil), Erred
	case result.IsError:
		return result, Erred
	}
	return result, Done
}

// serversError finds an error that the server itself sent. The SDK gives its own
// troubles with the connection the codes from -32000 to -32005.
func serversError(err error) (*jsonrpc.Error, bool) {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return answer, ok && (answer.Code > -32000 || answer.Code < -32005 || answer.Code == -32002)
}

func failure(text string, meta mcp.Meta) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Meta: meta, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// question is the key of our one input request.
const question = "interlock/approval"

// held asks through the client once, if it can ask, and else says that the call waits.
func held(r *mcp.CallToolRequest, ruling Ruling) *mcp.CallToolResult {
	v := ruling.Verdict
	a := v.Approval
	until := a.ExpiresAt.UTC().Format(time.RFC3339)
	if !canAsk(r.ClientCapabilities()) || r.Params.RequestState != "" {
		// A model reads this, and one with a shell would run a command that it was given.
		return failure(explain("This call is pending approval, and the tool was not run.", v)+"\n"+a.Summary+
			"\nOnly a person may approve it. Tell the user that it waits in Interlock's approvals as "+a.ID+" until "+until+
			". Once it is approved, make exactly the same call again.", metaOf(v))
	}
	message := explain(a.Summary, v) + "\nAn approver can allow it until " + until + " with: interlock approvals approve " + a.ID +
		"\nAccept once that is done; accepting alone approves nothing."
	if ruling.Confirmable {
		message = explain(a.Summary, v) + "\nAccept to allow this call once."
	}
	return &mcp.CallToolResult{Meta: metaOf(v), RequestState: ruling.Ticket, InputRequests: mcp.InputRequestMap{question: &mcp.ElicitParams{
		Mode: "form", Message: message, RequestedSchema: map[string]any{"type": "object", "properties": map[string]any{}},
	}}}
}

func canAsk(c *mcp.ClientCapabilities) bool {
	return c != nil && c.Elicitation != nil && (c.Elicitation.Form != nil || c.Elicitation.URL == nil)
}

// answerOf is nil unless the user chose; closing the question leaves the call waiting.
func answerOf(params *mcp.CallToolParamsRaw) *Answer {
	said, _ := params.InputResponses[question].(*mcp.ElicitResult)
	if said == nil || said.Action != "accept" && said.Action != "decline" {
		return nil
	}
	return &Answer{Ticket: params.RequestState, Accepts: said.Action == "accept"}
}
