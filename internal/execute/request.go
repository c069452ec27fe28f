package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/outcall"
)

const (
	maxTries   = 3
	firstPause = 200 * time.Millisecond
)

func (j *Job) rules() egress.Rules {
	h := j.Tool.Run.HTTP
	return egress.Rules{Hosts: h.Hosts, PlainHTTP: h.PlainHTTP, MaxBytes: h.MaxKB << 10, Timeout: egress.Unlimited}
}

func (j *Job) address() (string, *events.Reason) {
	h := j.Tool.Run.HTTP
	if h.Chosen == "" {
		address, err := h.ExpandArguments(j.Arguments)
		if err != nil {
			return "", invalid(fmt.Sprintf("The argument %v.", err))
		}
		return address, nil
	}
	address, ok := j.Arguments[h.Chosen].(string)
	if !ok {
		return "", invalid("The argument " + h.Chosen + " must be a URL.")
	}
	return address, refusal(j.rules().Check(address))
}

// refusal is the reason for an error of the egress rules, and nil for any other.
func refusal(err error) *events.Reason {
	if !errors.Is(err, egress.ErrRefused) {
		return nil
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the rest quotes the address
	}
	return &events.Reason{Code: events.CodeEgress, Rule: "egress", Message: fmt.Sprintf("Nothing was sent there, because %v.", err)}
}

// exchange is a job's request, over however many tries.
type exchange struct {
	*Job
	client  *http.Client
	url     string
	header  http.Header
	body    []byte
	secrets []string
}

func (j *Job) request(ctx context.Context, pool *egress.Pool, killed func() bool) Report {
	x, err := j.prepare(pool)
	if err != nil {
		return Report{Status: events.Failed, Result: encode(fault{Error: err.Error()})}
	}
	var report Report
	for try := 1; ; try++ {
		a := x.try(ctx)
		// A later failure says nothing of a try that may have run.
		if report.Status != events.Unknown || a.state(x) == events.Succeeded {
			report.Status, report.Result = a.state(x), a.result(x)
		}
		report.Visits, report.Refusal = append(report.Visits, a.visits...), refusal(a.err)
		if try == maxTries || !a.safeToRepeat(x) || !pause(ctx, max(a.retryAfter, firstPause<<(try-1))) || killed() {
			return report
		}
	}
}

func (j *Job) prepare(pool *egress.Pool) (*exchange, error) {
	h, rules := j.Tool.Run.HTTP, j.rules()
	x := &exchange{Job: j, header: http.Header{}}
	x.url, _ = j.address() // it passed Check
	if h.Chosen == "" {
		rules.Trusted, x.header = []string{x.url}, outcall.OnBehalf(j.Tenant, j.User)
	}
	if x.client = pool.Client(rules); h.Chosen == "" || j.Tool.Effect.Writes() {
		x.client.CheckRedirect = egress.Stay
	}
	if h.Method != http.MethodGet && h.Method != http.MethodDelete {
		rest := maps.Clone(j.Arguments)
		maps.DeleteFunc(rest, func(name string, _ any) bool { return slices.Contains(h.InURL, name) })
		x.body = []byte(jsonv.Canonical(rest))
		x.header.Set("Content-Type", "application/json")
	}
	x.header.Set("User-Agent", "Interlock")
	for name, value := range h.Headers {
		x.header.Set(name, value)
	}
	// Under its canonical spelling, net/http would repeat a POST that broke off.
	x.header["idempotency-key"] = []string{j.IdempotencyKey}
	errs := []error{x.setSecret("Authorization", "Bearer ", h.Bearer)}
	for name, secret := range h.SecretHeaders {
		errs = append(errs, x.setSecret(name, "", secret))
	}
	return x, errors.Join(errs...)
}

func (x *exchange) setSecret(header, prefix, name string) error {
	if name == "" {
		return nil
	}
	secret, err := outcall.Secret(name)
	x.header.Set(header, prefix+secret)
	x.secrets = append(x.secrets, secret)
	return err
}

func (x *exchange) try(ctx context.Context) (a answer) {
	ctx, log := egress.Watch(ctx)
	defer func() { a.visits = log.Visits() }()
	request, err := http.NewRequestWithContext(ctx, x.Tool.Run.HTTP.Method, x.url, bytes.NewReader(x.body))
	if err != nil {
		return answer{err: err}
	}
	request.Header = x.header
	response, err := x.client.Do(request)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	a = answer{status: response.StatusCode, contentType: response.Header.Get("Content-Type"), retryAfter: time.Duration(seconds) * time.Second}
	a.body, a.err = io.ReadAll(response.Body)
	return a
}

// pause waits, if there will be time left afterwards.
func pause(ctx context.Context, length time.Duration) bool {
	if deadline, _ := ctx.Deadline(); time.Until(deadline) <= length {
		return false
	}
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
