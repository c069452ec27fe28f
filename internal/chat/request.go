package chat

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/vault"
)

const maxMessages = 20_000

// request is a chat-completions request.
type request struct {
	fields   object
	messages []*message
	tools    []object
	model    string
	size     int
	choices  int
	stream   bool
	// streamOptions are the client's.
	streamOptions object
}

func readRequest(body []byte, key vault.Key) (*request, error) {
	body = jsonv.TrimBOM(body)
	fields, err := objectOf(body)
	if err != nil {
		if _, err := jsonv.Decode(body); err != nil {
			return nil, badRequest("the body %v", err)
		}
		return nil, badRequest("the body must be a JSON object")
	}
	if name, ok := fields.mistakable("messages", "tools", "model", "stream", "functions", "prediction", "web_search_options"); ok {
		return nil, badRequest("write the field %s in lower case", name)
	}
	r := &request{fields: fields, model: fields.text("model"), size: len(body), choices: 1, streamOptions: object{}}
	var messages []jsontext.Value
	switch {
	case !get(fields, "messages", &messages) || len(messages) == 0 || len(messages) > maxMessages:
		return nil, badRequest("messages must be a list of 1 to %d messages", maxMessages)
	case !get(fields, "tools", &r.tools):
		return nil, badRequest("tools must be a list of objects")
	case !get(fields, "stream", &r.stream) || !get(fields, "stream_options", &r.streamOptions):
		return nil, badRequest("stream must be true or false, and stream_options an object")
	case !get(fields, "n", &r.choices) || r.choices < 1 || r.choices > maxParts:
		return nil, badRequest("n must be from 1 to %d", maxParts)
	case len(r.model) > maxName:
		return nil, badRequest("model may have at most %d bytes", maxName)
	case fields.has("functions") || fields.has("function_call"):
		return nil, badRequest("functions and function_call cannot be guarded; use tools and tool_choice")
	case fields.has("audio"):
		return nil, badRequest("spoken replies cannot be redacted; leave out audio")
	}
	chain := ""
	for i, raw := range messages {
		m, fault := readMessage(raw, key)
		if fault != "" {
			return nil, badRequest("messages[%d] %s", i, fault)
		}
		m.link(chain)
		r.messages, chain = append(r.messages, m), m.chain
	}
	return r, nil
}

// digest stands for all the messages.
func (r *request) digest() string { return r.messages[len(r.messages)-1].chain }

func (r *request) wantsUsage() bool { return r.streamOptions["include_usage"].Kind() == 't' }

// passing gives the fields beside the messages that go upstream.
func (r *request) passing() object {
	fields := object{}
	for name, value := range r.fields {
		switch name {
		case "messages":
		case "logprobs", "top_logprobs": // they would be dropped from the reply
		case "prediction": // text that the model reads, and only a hint for speed
		case "web_search_options": // a tool that runs where no gate is
		default:
			fields[name] = value
		}
	}
	return fields
}

// encode gives the request for the upstream, with only the visible tools.
func (r *request) encode(visible []string) []byte {
	fields := r.passing()
	r.trimTools(fields, visible)
	if r.stream {
		options := r.streamOptions.without()
		set(options, "include_usage", true)
		set(fields, "stream_options", options)
	}
	body := append(make([]byte, 0, r.size+256), `{"messages":[`...)
	for _, m := range r.messages {
		body = append(append(body, m.encode()...), ',')
	}
	// The messages are most of the request, and are not parsed once more.
	if body[len(body)-1] = ']'; len(fields) > 0 {
		body = append(body, ',')
	}
	return append(body, encode(fields)[1:]...)
}

func nameOf(tool object) string {
	function, _ := objectOf(tool["function"])
	return function.text("name")
}

func hides(visible []string, tool object) bool {
	return tool.text("type") != "function" || !slices.Contains(visible, nameOf(tool))
}

// countHidden says how many of the tools the model is not shown.
func (r *request) countHidden(visible []string) (n int) {
	for _, tool := range r.tools {
		if hides(visible, tool) {
			n++
		}
	}
	return n
}

func (r *request) trimTools(fields object, visible []string) {
	hidden := func(tool object) bool { return hides(visible, tool) }
	tools := slices.DeleteFunc(slices.Clone(r.tools), hidden)
	if len(tools) == 0 {
		// Upstreams refuse an empty list, and these without one.
		delete(fields, "tools")
		delete(fields, "tool_choice")
		delete(fields, "parallel_tool_calls")
		return
	}
	set(fields, "tools", tools)
	choice, err := objectOf(fields["tool_choice"])
	if err != nil {
		return
	}
	var subset []object
	if allowed, _ := objectOf(choice["allowed_tools"]); get(allowed, "tools", &subset) && subset != nil {
		if subset = slices.DeleteFunc(subset, hidden); len(subset) > 0 {
			set(allowed, "tools", subset)
			set(choice, "allowed_tools", allowed)
			set(fields, "tool_choice", choice)
			return
		}
	}
	if hidden(choice) {
		set(fields, "tool_choice", "none")
	}
}
