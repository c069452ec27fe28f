package chat

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
)

// failure is an error as chat-completions clients know it.
type failure struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
	// Verdict is there when a verdict refused the request.
	Verdict *ruling `json:"interlock,omitzero"`

	status int
	// retryAfter is empty unless the same request may fare better later.
	retryAfter string
}

func (f *failure) Error() string { return f.Message }

// ruling is what a program may want to know of a verdict. It has no content.
type ruling struct {
	Decision events.Decision  `json:"decision"`
	Reasons  []events.Reason  `json:"reasons"`
	Approval *events.Approval `json:"approval,omitzero"`
	Record   string           `json:"record,omitempty"`
}

func rulingOf(v events.Verdict) *ruling {
	return &ruling{Decision: v.Decision, Reasons: v.Reasons, Approval: v.Approval, Record: v.Record}
}

func reasonsOf(v events.Verdict) string {
	messages := make([]string, len(v.Reasons))
	for i, reason := range v.Reasons {
		messages[i] = reason.Message
	}
	return strings.Join(messages, " ")
}

func refusal(v events.Verdict) *failure {
	f := &failure{status: http.StatusForbidden, Type: "interlock_refusal", Message: "Interlock refused this request. " + reasonsOf(v), Verdict: rulingOf(v)}
	if len(v.Reasons) > 0 {
		f.Code = string(v.Reasons[0].Code)
	}
	return f
}

func badRequest(format string, args ...any) error {
	return api.Errorf(http.StatusBadRequest, format, args...)
}

func failureOf(err error) *failure {
	f, ok := errors.AsType[*failure](err)
	if !ok {
		problem, ok := errors.AsType[*events.Problem](err)
		if !ok {
			slog.Debug("a chat request failed", "error", err)
			problem = api.Errorf(http.StatusServiceUnavailable, "the request could not be served")
		}
		f = &failure{status: problem.Status, Message: problem.Detail, Code: strings.ToLower(strings.ReplaceAll(problem.Title, " ", "_"))}
		if f.status == http.StatusTooManyRequests || f.status == http.StatusServiceUnavailable {
			f.retryAfter = "1"
		}
	}
	if f.Type == "" {
		f.Type = "interlock_error"
	}
	return f
}

func (f *failure) encode() []byte {
	body, _ := json.Marshal(map[string]*failure{"error": f}, lenient)
	return body
}

// WriteError answers with an error that an SDK retries only where that can help.
func WriteError(w http.ResponseWriter, err error) {
	f := failureOf(err)
	w.Header().Set("X-Should-Retry", strconv.FormatBool(f.retryAfter != ""))
	if f.retryAfter != "" {
		w.Header().Set("Retry-After", f.retryAfter)
	}
	writeJSON(w, f.status, f.encode())
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // the client has gone
}
