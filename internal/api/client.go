package api

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
)

// Client calls routes over HTTP.
type Client struct {
	URL string
	Key string
	// Tenant is the one that the instance's admin acts in.
	Tenant string
}

// Call makes the request. An error from the server is an [*events.Problem].
func (r Route[Req, Resp]) Call(ctx context.Context, c Client, req Req) (Resp, error) {
	var resp Resp
	body, err := Stream[Req](r).Open(ctx, c, req)
	if err != nil {
		return resp, err
	}
	defer body.Close()
	if err := json.UnmarshalRead(body, &resp); err != nil {
		return resp, fmt.Errorf("read the answer to %s: %w", r.Pattern, err)
	}
	return resp, nil
}

// Open makes the request and returns the answer as it arrives.
func (r Stream[Req]) Open(ctx context.Context, c Client, req Req) (io.ReadCloser, error) {
	encoded, err := json.Marshal(req, json.OmitZeroStructFields(true))
	if err != nil {
		return nil, err
	}
	request, err := r.request(ctx, c, encoded)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach Interlock at %s; is it running? %w", c.URL, err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	var problem events.Problem
	if json.UnmarshalRead(response.Body, &problem) != nil || problem.Status == 0 {
		return nil, Errorf(response.StatusCode, "%s did not answer as Interlock does", c.URL)
	}
	return nil, &problem
}

// request spreads the fields of a request over path, query and body.
func (s Spec) request(ctx context.Context, c Client, encoded []byte) (*http.Request, error) {
	method, path, _ := strings.Cut(s.Pattern, " ")
	var fields map[string]jsontext.Value
	var body bytes.Buffer
	if method == http.MethodPost && !strings.Contains(path, "{") {
		body.Write(encoded) // all of it goes there, and it may be long
	} else if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	query := url.Values{}
	for name, value := range fields {
		if slot := "{" + name + "}"; strings.Contains(path, slot) {
			// A segment of dots alone would be read as a step up the path.
			path = strings.Replace(path, slot, strings.ReplaceAll(url.PathEscape(textOf(value)[0]), ".", "%2E"), 1)
			delete(fields, name)
		} else if method == http.MethodGet || method == http.MethodDelete {
			query[name] = textOf(value)
			delete(fields, name)
		}
	}
	if c.Tenant != "" {
		query.Set("tenant", c.Tenant)
	}
	if len(fields) > 0 {
		if err := json.MarshalWrite(&body, fields); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+path, &body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+c.Key)
	request.Header.Set(typeHeader, "application/json")
	return request, nil
}

// textOf gives a JSON value as parameters: one for each element of a list.
func textOf(value jsontext.Value) []string {
	var list []jsontext.Value
	if json.Unmarshal(value, &list) != nil {
		list = []jsontext.Value{value}
	}
	texts := make([]string, len(list))
	for i, element := range list {
		if json.Unmarshal(element, &texts[i]) != nil {
			texts[i] = string(element)
		}
	}
	return texts
}
