// Package outcall makes the HTTP calls to addresses that the operator wrote in
// the policy: look-ups, status checks and webhooks. They may be private.
package outcall

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/jsonv"

	"github.com/interlock-guard/interlock/internal/config"
)

const timeout = 5 * time.Second

// Request is a question to a system of record, on behalf of a user.
type Request struct {
	URL string
	// Bearer names the secret that is sent as a token, if any.
	Bearer       string
	Tenant, User string
}

// Get returns the JSON of a 2xx answer. No error holds the address or the body.
func Get(ctx context.Context, r Request) (any, error) {
	header := OnBehalf(r.Tenant, r.User)
	header.Set("Accept", "application/json")
	body, err := do(ctx, http.MethodGet, r.URL, r.Bearer, header, nil)
	if err != nil {
		return nil, err
	}
	value, err := jsonv.Decode(jsonv.TrimBOM(body))
	if err != nil {
		return nil, fmt.Errorf("its answer %w", err)
	}
	return value, nil
}

// Post sends JSON, and succeeds on a 2xx answer.
func Post(ctx context.Context, address, bearer string, header http.Header, body []byte) error {
	_, err := Exchange(ctx, address, bearer, header, body)
	return err
}

// Exchange is like [Post], and returns the answer.
func Exchange(ctx context.Context, address, bearer string, header http.Header, body []byte) ([]byte, error) {
	header.Set("Content-Type", "application/json")
	return do(ctx, http.MethodPost, address, bearer, header, body)
}

func do(ctx context.Context, method, address, bearer string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	request.Header = header
	if bearer != "" {
		token, err := Secret(bearer)
		if err != nil {
			return nil, err
		}
		header.Set("Authorization", "Bearer "+token)
	}
	client := egress.System.Client(egress.Rules{Trusted: []string{address}, Timeout: timeout})
	// A redirect would lead to an address that the operator did not write.
	client.CheckRedirect = egress.Stay
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return nil, fmt.Errorf("it did not answer in %s", timeout)
	} else if err != nil {
		return nil, errors.New("it could not be reached")
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode/100 != 2:
		return nil, fmt.Errorf("it answered with status %d", response.StatusCode)
	case errors.Is(err, egress.ErrTooLarge):
		return nil, fmt.Errorf("its answer is larger than %d MiB", egress.DefaultMaxBytes>>20)
	case err != nil:
		return nil, errors.New("its answer broke off")
	}
	return answer, nil
}

// Secret is the value of a secret that the policy names.
func Secret(name string) (string, error) {
	if value, err := config.Secret("INTERLOCK_SECRET_" + name); value != "" || err != nil {
		return value, err
	}
	return "", fmt.Errorf("INTERLOCK_SECRET_%s is not set", name)
}

// OnBehalf gives the headers that tell the operator's system whom a call is for.
func OnBehalf(tenant, user string) http.Header {
	return http.Header{"Interlock-Tenant": {escape(tenant)}, "Interlock-User": {escape(user)}}
}

// escape percent-encodes what a header would refuse or trim, and the percent
// sign, so that no two ids arrive as one.
func escape(id string) string {
	var out strings.Builder
	for i, b := range []byte(id) {
		if b < ' ' || b == 0x7f || b == '%' || b == ' ' && (i == 0 || i == len(id)-1) {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}
