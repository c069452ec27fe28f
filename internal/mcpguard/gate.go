// Package mcpguard stands between one caller and one MCP server. It turns what
// passes into questions for a [Gate], and decides nothing itself. The same code
// runs in the gateway and, beside a client on stdio, in `interlock mcp`.
package mcpguard

import (
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/provenance"
)

// Gate judges for one caller and one server. It chooses the session, the user
// and every id; an error is an [*events.Problem] or means that it was not reached.
type Gate interface {
	// Offer says which of a server's tools the caller may be shown.
	Offer(context.Context, Offer) (Shown, error)
	Call(context.Context, Call) (Ruling, error)
	Report(context.Context, Report) (events.Verdict, error)
	// Read screens all else that the server shows the model.
	Read(context.Context, Reading) (events.Verdict, error)
}

// Definition is a tool as its server describes it.
type Definition struct {
	Name string `json:"name"`
	// JSON is all of it, in canonical form.
	JSON string `json:"json"`
}

// Digest is what a pin holds.
func (d Definition) Digest() string {
	sum := sha256.Sum256([]byte(d.JSON))
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Offer lists a server's tools.
type Offer struct {
	Tools []Definition `json:"tools"`
}

// Shown has the tools that may be shown, with the policy's word for their effects.
type Shown struct {
	Effects map[string]provenance.Effect `json:"effects"`
	// Withheld says why a tool that the policy names is not among them.
	Withheld map[string]string `json:"withheld,omitempty"`
	// Masked has what to show in place of the strings that a model may not read.
	Masked map[string]string `json:"masked,omitempty"`
}

// Call asks for leave to run a tool.
type Call struct {
	// Tool has no JSON if the server offers none of that name.
	Tool        Definition     `json:"tool"`
	Arguments   jsontext.Value `json:"arguments,omitzero"`
	Traceparent string         `json:"traceparent,omitempty"`
	// Answer comes with a call that was held.
	Answer *Answer `json:"answer,omitzero"`
}

// Answer is what the client says that its user said to a held call.
type Answer struct {
	Ticket  string `json:"ticket"`
	Accepts bool   `json:"accepts"`
}

// Ruling is the verdict on a call.
type Ruling struct {
	Verdict events.Verdict `json:"verdict"`
	// Ticket is sealed. It goes with the report of a released call, or with the
	// answer to a held one.
	Ticket string `json:"ticket,omitempty"`
	// Confirmable means that the client's answer counts as the user's own.
	Confirmable bool `json:"confirmable,omitzero"`
}

// Outcome is how a released call ended.
type Outcome string

// The outcomes. What each makes of the action is the gate's to say.
const (
	Done Outcome = "done"
	// Erred is the tool's own error, which may have come halfway through.
	Erred Outcome = "erred"
	// Refused means that the server did not take the request.
	Refused Outcome = "refused"
	// Lost means that no answer came.
	Lost Outcome = "lost"
)

// Report is the end of a released call.
type Report struct {
	Ticket      string         `json:"ticket"`
	Outcome     Outcome        `json:"outcome"`
	Result      jsontext.Value `json:"result,omitzero"`
	Unchecked   []string       `json:"unchecked,omitempty"`
	Traceparent string         `json:"traceparent,omitempty"`
}

// Reading is some texts from one source.
type Reading struct {
	Kind      Kind     `json:"kind"`
	Source    string   `json:"source"`
	Texts     []string `json:"texts"`
	Unchecked []string `json:"unchecked,omitempty"`
}

// Kind is that of the context items which a [Reading] becomes.
type Kind string

// The kinds.
const (
	Instructions Kind = "instructions"
	Listing      Kind = "listing"
	Request      Kind = "request"
	Resource     Kind = "resource"
	Prompt       Kind = "prompt"
	Skill        Kind = "skill"
)

// Kinds lists them all.
var Kinds = []Kind{Instructions, Listing, Request, Resource, Prompt, Skill}

// What passes unscanned.
const (
	uncheckedImage  = "image"
	uncheckedAudio  = "audio"
	uncheckedBinary = "binary"
)

// Unscanned lists the words that a [Report] or a [Reading] may have in Unchecked.
var Unscanned = []string{uncheckedImage, uncheckedAudio, uncheckedBinary}
