// Package client sends an agent's steps to Interlock. It retries safely and
// fails closed: with any error, the verdict that it returns is a deny.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/events"
)

// Client talks to one gateway with a platform key. It is safe for concurrent use.
type Client struct {
	URL string
	Key string
	// Source is the events' source; "agent" if empty.
	Source string
	// Attempts is how often a request is tried; 4 if zero.
	Attempts int
	// HTTP defaults to a client that keeps connections open and waits 90 s at most.
	HTTP *http.Client
}

var defaultHTTP = &http.Client{
	Timeout:   90 * time.Second,
	Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 512, IdleConnTimeout: time.Minute},
}

// Send asks for the verdict on one step, under a new event id.
//
// A retry keeps that id, so it counts once. If a write was released to this very
// event and only the reply was lost, nothing has run: Send then reports the
// action as failed and asks again, so the caller still gets its one allow. For
// a tool that the gate runs, it waits, and returns a duplicate with the result.
func (c *Client) Send(ctx context.Context, at events.Attributes, data events.Data) (events.Verdict, error) {
	id := rand.Text()
	verdict, err := c.SendAs(ctx, id, at, data)
	if err != nil || verdict.Decision != events.Duplicate || verdict.Action == nil || verdict.Action.ReleasedTo != id {
		return verdict, err
	}
	if verdict.Action.RunByGate {
		return c.collect(ctx, id, at, data, verdict)
	}
	var call events.ToolCall
	switch d := data.(type) {
	case events.ToolCall:
		call = d
	case *events.ToolCall:
		call = *d
	}
	at.TokensIn, at.TokensOut = 0, 0 // already counted
	lost := events.ToolResult{ActionID: call.ActionID, Status: events.Failed, Attempt: verdict.Action.Attempt}
	if verdict, err = c.SendAs(ctx, rand.Text(), at, lost); err != nil {
		return verdict, err
	}
	return c.Send(ctx, at, data)
}

// collect sends an event again until the tool that it started has ended.
func (c *Client) collect(ctx context.Context, id string, at events.Attributes, data events.Data, verdict events.Verdict) (_ events.Verdict, err error) {
	for verdict.Decision == events.Duplicate && verdict.Action.State == events.Executing {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		verdict, err = c.SendAs(ctx, id, at, data)
	}
	return verdict, err
}

// SendAs asks for the verdict on one step, under the caller's event id.
func (c *Client) SendAs(ctx context.Context, id string, at events.Attributes, data events.Data) (events.Verdict, error) {
	event := events.Envelope[events.Data]{
		SpecVersion: "1.0", ID: id, Source: cmp.Or(c.Source, "agent"), Type: data.EventType(), Attributes: at, Data: data,
	}
	answer, err := exchange[events.Envelope[events.Verdict]](ctx, c, http.MethodPost, "/v1/events", events.ContentType, &event)
	if err == nil && (answer.Type != events.TypeVerdict || answer.Data.Decision == "") {
		err = errors.New("interlock: the answer is not a verdict")
	}
	if err != nil {
		return events.Verdict{Decision: events.Deny}, err
	}
	return answer.Data, nil
}

// exchange makes a request that is safe to repeat, until it is answered.
func exchange[Answer, Body any](ctx context.Context, c *Client, method, path, contentType string, body *Body) (Answer, error) {
	var answer Answer
	var encoded bytes.Buffer
	if body != nil {
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return answer, fmt.Errorf("interlock: %w", err)
		}
	}
	for attempt := 1; ; attempt++ {
		reply, wait, err := c.try(ctx, method, path, contentType, encoded.Bytes())
		if err == nil {
			return answer, json.Unmarshal(reply, &answer)
		}
		if !retryable(err) || attempt >= cmp.Or(c.Attempts, 4) {
			return answer, fmt.Errorf("interlock: %w", err)
		}
		backoff := 50 * time.Millisecond << min(attempt, 6)
		select {
		case <-ctx.Done():
			return answer, fmt.Errorf("interlock: %w", errors.Join(ctx.Err(), err))
		case <-time.After(wait + mathrand.N(backoff)):
		}
	}
}

func retryable(err error) bool {
	problem, ok := errors.AsType[*events.Problem](err)
	return !ok || problem.Status == http.StatusTooManyRequests || problem.Status >= http.StatusInternalServerError
}

// try returns the body of a 200, or an error and how long the server asks to wait.
func (c *Client) try(ctx context.Context, method, path, contentType string, body []byte) ([]byte, time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Key)
	request.Header.Set("Content-Type", contentType)
	response, err := cmp.Or(c.HTTP, defaultHTTP).Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return reply, 0, err
	}
	problem := &events.Problem{Title: http.StatusText(response.StatusCode), Detail: "no verdict"}
	_ = json.Unmarshal(reply, problem) // a proxy's answer may be anything
	problem.Status = response.StatusCode
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return nil, time.Duration(seconds) * time.Second, problem
}
