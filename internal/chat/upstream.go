package chat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/screen"
	"github.com/interlock-guard/interlock/internal/step"
)

// upstream is the model's server. The operator named it, so it may be private.
type upstream struct {
	// base is nil when there is none.
	base      *url.URL
	key       string
	transport *http.Transport
}

func newUpstream(cfg config.Config) (*upstream, error) {
	u := &upstream{key: strings.TrimSpace(cfg.ChatKey), transport: http.DefaultTransport.(*http.Transport).Clone()}
	u.transport.MaxIdleConns, u.transport.MaxIdleConnsPerHost = 1024, 1024
	// A reply that is not streamed has no header until the model is done.
	u.transport.ResponseHeaderTimeout = 30 * time.Minute
	if cfg.ChatURL == "" {
		return u, nil
	}
	base, err := url.Parse(strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(cfg.ChatURL), "/"), "/chat/completions"))
	if err != nil || base.Host == "" || base.User != nil || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("INTERLOCK_CHAT_URL: must be an address such as https://api.openai.com/v1, with the key in INTERLOCK_CHAT_KEY")
	}
	u.base = base
	return u, nil
}

// do returns a successful answer. None of the client's headers goes along, and
// no redirect is followed.
func (u *upstream) do(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.base.ResolveReference(&url.URL{Path: u.base.Path + "/" + path, RawQuery: u.base.RawQuery}).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if u.key != "" {
		request.Header.Set("Authorization", "Bearer "+u.key)
	}
	answer, err := u.transport.RoundTrip(request)
	if err != nil {
		if ctx.Err() == nil {
			slog.Warn("the chat upstream cannot be reached", "error", err)
		}
		return nil, broken("cannot be reached")
	}
	if answer.StatusCode == http.StatusOK {
		return answer, nil
	}
	defer answer.Body.Close()
	return nil, u.failureOf(answer)
}

func (u *upstream) failureOf(answer *http.Response) *failure {
	status := answer.StatusCode
	if status == http.StatusUnauthorized || status < http.StatusBadRequest {
		// Its words may quote the key, and the client's own key is not at fault.
		return &failure{status: http.StatusBadGateway, Type: "upstream_error", Code: "upstream_setting",
			Message: "the upstream answered " + http.StatusText(status) + "; check INTERLOCK_CHAT_URL and INTERLOCK_CHAT_KEY"}
	}
	text, _ := readWhole(answer.Body)
	body, _ := objectOf(text, lenient)
	f := u.reported(body["error"], text)
	f.status, f.retryAfter = status, ""
	if status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError {
		f.retryAfter = cmp.Or(answer.Header.Get("Retry-After"), "1")
	}
	return f
}

// reported takes the first of the values that describes an error. Only the usual
// fields pass, redacted: some servers add what the model wrote.
func (u *upstream) reported(values ...jsontext.Value) *failure {
	f := broken("reports an error")
	for _, value := range values {
		fields, err := objectOf(value, lenient)
		if err != nil {
			fields = object{"message": value}
		}
		clean := func(name string) string {
			text := fields.text(name)
			if u.key != "" {
				text = strings.ReplaceAll(text, u.key, "[SECRET]")
			}
			return screen.Note(text)
		}
		if message := clean("message"); message != "" {
			f.Message, f.Type, f.Code = message, cmp.Or(clean("type"), f.Type), clean("code")
			if param := clean("param"); param != "" {
				f.Param = &param
			}
			break
		}
	}
	return f
}

// broken is an upstream's fault that may pass.
func broken(how string) *failure {
	return &failure{status: http.StatusBadGateway, Type: "upstream_error", Code: "bad_gateway", Message: "the upstream " + how, retryAfter: "1"}
}

func tooLong() *failure {
	f := broken("gave a reply with too much text, or too many choices, calls or fields")
	f.retryAfter = ""
	return f
}

func readWhole(body io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, step.MaxSize+1))
	if err != nil {
		return nil, broken("broke off")
	}
	if len(data) > step.MaxSize {
		return nil, tooLong()
	}
	return data, nil
}
