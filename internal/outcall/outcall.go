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
	"os"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

const (
	timeout = 5 * time.Second
	maxBody = 1 << 20
)

var client = &http.Client{
	Timeout:   timeout,
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute},
	// A redirect would lead to an address that the operator did not write.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Request is a question to a system of record, on behalf of a user.
type Request struct {
	URL string
	// Bearer names the secret that is sent as a token, if any.
	Bearer       string
	Tenant, User string
}

// Get returns the JSON of a 2xx answer. No error holds the address or the body.
func Get(ctx context.Context, r Request) (any, error) {
	header := http.Header{"Accept": {"application/json"}, "Interlock-Tenant": {escape(r.Tenant)}, "Interlock-User": {escape(r.User)}}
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
	header.Set("Content-Type", "application/json")
	_, err := do(ctx, http.MethodPost, address, bearer, header, body)
	return err
}

func do(ctx context.Context, method, address, bearer string, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	request.Header = header
	if bearer != "" {
		token := os.Getenv("INTERLOCK_SECRET_" + bearer)
		if token == "" {
			return nil, fmt.Errorf("INTERLOCK_SECRET_%s is not set", bearer)
		}
		header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok && failure.Timeout() {
		return nil, fmt.Errorf("it did not answer in %s", timeout)
	} else if err != nil {
		return nil, errors.New("it could not be reached")
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	switch {
	case response.StatusCode/100 != 2:
		return nil, fmt.Errorf("it answered with status %d", response.StatusCode)
	case err != nil:
		return nil, errors.New("its answer broke off")
	case len(answer) > maxBody:
		return nil, fmt.Errorf("its answer is larger than %d MiB", maxBody>>20)
	}
	return answer, nil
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
