// Package scripted is a chat-completions server that says what it is told to.
package scripted

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Fields is a JSON object.
type Fields = map[string]any

// Call is a tool call. In a stream, its arguments come three characters at a time.
type Call struct{ ID, Name, Arguments string }

// Choice is one reply.
type Choice struct {
	// Pieces are the chunks of its content.
	Pieces []string
	Calls  []Call
	// Deltas are further fields of the message, a chunk each. Extra are those of the choice.
	Deltas []Fields
	Extra  Fields
}

// Reply is the answer to one request.
type Reply struct {
	Choices []Choice
	// Extra are further fields beside the choices.
	Extra Fields
	// Pause, if set, is called in a stream after each chunk. With false, the stream breaks off.
	Pause func(chunk int) bool
}

// The tokens that every reply is said to cost.
const (
	TokensIn  = 11
	TokensOut = 7
)

// Say is a reply of text.
func Say(pieces ...string) Reply { return Reply{Choices: []Choice{{Pieces: pieces}}} }

// Calling is a reply of calls.
func Calling(calls ...Call) Reply { return Reply{Choices: []Choice{{Calls: calls}}} }

// Write gives the reply whole or as a stream.
func (r Reply) Write(w http.ResponseWriter, stream bool) {
	if stream {
		r.stream(w)
		return
	}
	var choices []Fields
	for i, c := range r.Choices {
		message := Fields{"role": "assistant", "content": nil}
		if c.Pieces != nil {
			message["content"] = strings.Join(c.Pieces, "")
		}
		for _, delta := range c.Deltas {
			for name, value := range delta {
				if text, ok := message[name].(string); ok {
					value = fmt.Sprint(text, value)
				}
				message[name] = value
			}
		}
		var calls []Fields
		for _, call := range c.Calls {
			calls = append(calls, Fields{"id": call.ID, "type": "function", "function": Fields{"name": call.Name, "arguments": call.Arguments}})
			message["tool_calls"] = calls
		}
		choices = append(choices, with(c.Extra, Fields{"index": i, "message": message, "finish_reason": c.finish()}))
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(r.encode("chat.completion", choices, usage))
}

var usage = Fields{"prompt_tokens": TokensIn, "completion_tokens": TokensOut, "total_tokens": TokensIn + TokensOut}

func (r Reply) encode(object string, choices []Fields, usage Fields) []byte {
	data, _ := json.Marshal(with(r.Extra, Fields{"id": "chatcmpl-1", "object": object, "created": 1, "model": "scripted", "choices": choices, "usage": usage}))
	return data
}

// stream takes the choices' chunks in turns.
func (r Reply) stream(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "text/event-stream")
	deltas := make([][]Fields, len(r.Choices))
	for i, c := range r.Choices {
		deltas[i] = c.deltas()
	}
	for round, sent, more := 0, 0, true; more; round++ {
		more = false
		for i, c := range r.Choices {
			if round >= len(deltas[i]) {
				continue
			}
			choice := with(c.Extra, Fields{"index": i, "delta": deltas[i][round], "finish_reason": nil})
			if round == len(deltas[i])-1 {
				choice["finish_reason"] = c.finish()
			}
			fmt.Fprintf(w, "data: %s\n\n", r.encode("chat.completion.chunk", []Fields{choice}, nil))
			_ = http.NewResponseController(w).Flush()
			if sent, more = sent+1, true; r.Pause != nil && !r.Pause(sent) {
				return
			}
		}
	}
	fmt.Fprintf(w, "data: %s\n\ndata: [DONE]\n\n", r.encode("chat.completion.chunk", []Fields{}, usage))
}

func (c Choice) deltas() []Fields {
	deltas := []Fields{{"role": "assistant", "content": ""}}
	for _, piece := range c.Pieces {
		deltas = append(deltas, Fields{"content": piece})
	}
	deltas = append(deltas, c.Deltas...)
	for i, call := range c.Calls {
		deltas = append(deltas, Fields{"tool_calls": []Fields{{"index": i, "id": call.ID, "type": "function", "function": Fields{"name": call.Name, "arguments": ""}}}})
		for part := range slices.Chunk([]rune(call.Arguments), 3) {
			deltas = append(deltas, Fields{"tool_calls": []Fields{{"index": i, "function": Fields{"arguments": string(part)}}}})
		}
	}
	return append(deltas, Fields{})
}

func (c Choice) finish() string {
	if len(c.Calls) > 0 {
		return "tool_calls"
	}
	return "stop"
}

func with(extra, fields Fields) Fields {
	maps.Copy(fields, extra)
	return fields
}
