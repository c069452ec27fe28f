package mcpguard

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/sse"
)

// The SDK decodes schemas and structured content into float64, which rounds an
// id past 2^53. So a transport keeps each answer as it was written, and those
// parts are taken from there.

// verbatim is the answer to one request.
type verbatim struct {
	// forget ends a pipe's wait for it.
	forget func()

	mu     sync.Mutex
	result jsontext.Value
	// body is what has come of the last HTTP response, which may be a stream of events.
	body     []byte
	isStream bool
}

type verbatimKey struct{}

func verbatimOf(ctx context.Context) *verbatim {
	v, _ := ctx.Value(verbatimKey{}).(*verbatim)
	return v
}

func (v *verbatim) keep(result []byte) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.result = result
}

func (v *verbatim) Write(p []byte) (int, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.body = append(v.body, p...)
	return len(p), nil
}

// lenient reads all that the SDK would.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// decode reads the result, once the SDK has.
func decode[T any](v *verbatim) (result T, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.result != nil {
		err = json.Unmarshal(v.result, &result, lenient)
		return result, err
	}
	var answer struct {
		Result *T `json:"result"`
	}
	search := func(message []byte) bool {
		err = json.Unmarshal(message, &answer, lenient)
		return answer.Result == nil
	}
	if v.isStream {
		_ = sse.Read(bytes.NewReader(v.body), MaxAnswer, search) // the SDK has found one within the limit
	} else {
		search(v.body)
	}
	if answer.Result == nil {
		return result, errors.New("the answer came on another request's stream")
	}
	return *answer.Result, err
}

// Verbatim wraps the transport of a remote server's HTTP client.
type Verbatim struct{ http.RoundTripper }

// RoundTrip implements [http.RoundTripper].
func (t Verbatim) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(r)
	if v := verbatimOf(r.Context()); err == nil && v != nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.body, v.isStream = nil, strings.HasPrefix(strings.ToLower(response.Header.Get("Content-Type")), "text/event-stream")
		response.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(response.Body, v), response.Body}
	}
	return response, err
}

// keepDigits makes a [jsontext.Value] of each schema, and of structured content.
func keepDigits(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method != "tools/call" && method != "tools/list" {
			return next(ctx, method, request)
		}
		v := &verbatim{forget: func() {}}
		result, err := next(context.WithValue(ctx, verbatimKey{}, v), method, request)
		v.forget()
		switch r := result.(type) {
		case *mcp.CallToolResult:
			err = v.restoreContent(r)
		case *mcp.ListToolsResult:
			err = v.restoreSchemas(r)
		}
		return result, err
	}
}

func (v *verbatim) restoreContent(r *mcp.CallToolResult) error {
	if r.StructuredContent == nil {
		return nil
	}
	written, err := decode[struct {
		Structured jsontext.Value `json:"structuredContent"`
	}](v)
	r.StructuredContent = tidied(written.Structured)
	return err
}

func (v *verbatim) restoreSchemas(r *mcp.ListToolsResult) error {
	written, err := decode[struct {
		Tools []struct {
			Input  jsontext.Value `json:"inputSchema"`
			Output jsontext.Value `json:"outputSchema"`
		} `json:"tools"`
	}](v)
	if err != nil || len(written.Tools) != len(r.Tools) {
		return errors.New("its list of tools can be read in two ways")
	}
	for i, tool := range r.Tools {
		if tool == nil {
			continue
		}
		if tool.InputSchema = takingObject(tidied(written.Tools[i].Input)); tool.OutputSchema != nil {
			tool.OutputSchema = tidied(written.Tools[i].Output)
		}
	}
	return nil
}

// tidied has no spaces, and U+FFFD for a broken character.
func tidied(value jsontext.Value) jsontext.Value {
	_ = value.Format(lenient) // it was read with these options
	return value
}

// takingObject says what a server may leave unsaid, and the SDK insists on: that
// a tool's arguments are an object.
func takingObject(schema jsontext.Value) jsontext.Value {
	var fields map[string]jsontext.Value
	_ = json.Unmarshal(schema, &fields, lenient) // what is no object says nothing
	switch {
	case len(fields) == 0:
		return jsontext.Value(`{"type":"object"}`)
	case fields["type"] == nil:
		return append(jsontext.Value(`{"type":"object",`), schema[1:]...)
	}
	return schema
}
