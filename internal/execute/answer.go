package execute

import (
	"errors"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/normal"
)

// answer is what one try brought.
type answer struct {
	// status is zero if no response came.
	status      int
	contentType string
	retryAfter  time.Duration
	body        []byte
	err         error
	visits      []egress.Visit
}

// fault is the result of a request that brought no whole 2xx answer.
type fault struct {
	Error  string         `json:"error"`
	Status int            `json:"status,omitzero"`
	Body   jsontext.Value `json:"body,omitzero"`
}

// ending is the result of the last visit.
func (a answer) ending() egress.Result {
	switch {
	case errors.Is(a.err, egress.ErrRefused):
		return egress.Refused
	case len(a.visits) == 0:
		return egress.Unreachable
	}
	return a.visits[len(a.visits)-1].Result
}

// state calls a write failed only where it cannot have run.
func (a answer) state(x *exchange) events.ActionState {
	writes := x.Tool.Effect.Writes()
	unsent := a.ending() == egress.Refused || a.ending() == egress.Unreachable
	// 409 is how a server says that a request with this key is under way.
	rejected := a.status/100 == 4 && a.status != http.StatusRequestTimeout && a.status != http.StatusConflict
	switch {
	case a.status/100 == 2 && (a.err == nil || writes):
		return events.Succeeded
	case !writes || unsent || rejected:
		return events.Failed
	}
	return events.Unknown
}

// safeToRepeat reports whether another try may help, and cannot act twice.
func (a answer) safeToRepeat(x *exchange) bool {
	passing := a.ending() == egress.BrokeOff ||
		slices.Contains([]int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, a.status)
	repeatable := !x.Tool.Effect.Writes() || x.Tool.Run.HTTP.Idempotent
	return a.state(x) != events.Succeeded && (a.ending() == egress.Unreachable || a.status == http.StatusTooManyRequests || passing && repeatable)
}

var endings = map[egress.Result]string{
	egress.Refused:     "the address is refused",
	egress.Unreachable: "the server could not be reached",
	egress.TimedOut:    "the server did not answer in time",
	egress.TooLarge:    "the answer is too large",
	egress.BrokeOff:    "the connection broke off",
}

// result is a 2xx answer as it came, so that the policy's paths lead into it.
func (a answer) result(x *exchange) []byte {
	switch {
	case a.err != nil:
		return encode(fault{Error: endings[a.ending()], Status: a.status})
	case a.status/100 != 2:
		return encode(fault{Error: http.StatusText(a.status), Status: a.status, Body: a.value(x.secrets)})
	}
	return a.value(x.secrets)
}

// value is the body as JSON, or else as a string. A server may echo the
// credentials, which no detector would know for secrets.
func (a answer) value(secrets []string) []byte {
	body := jsonv.TrimBOM(a.body)
	_, params, _ := mime.ParseMediaType(a.contentType)
	if charset, err := htmlindex.Get(params["charset"]); err == nil {
		body, _ = charset.NewDecoder().Bytes(body) // it replaces what it cannot read
	}
	if _, err := jsonv.Decode(body); err != nil {
		body = encode(string(body))
	}
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[SECRET]", url.QueryEscape(secret), "[SECRET]")
	}
	if len(pairs) == 0 {
		return body
	}
	mask := strings.NewReplacer(pairs...)
	masked, err := normal.Rewrite(body, func(s normal.String) string { return mask.Replace(s.Text) })
	if err != nil {
		return encode("[SECRET]")
	}
	return masked
}
