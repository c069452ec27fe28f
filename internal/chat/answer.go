package chat

import (
	"io"
	"maps"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
)

// answer judges a whole completion, and gives it to the client.
func (x *exchange) answer(w http.ResponseWriter, body io.Reader) error {
	data, err := readWhole(body)
	if err != nil {
		return err
	}
	r := x.newReply()
	if err = r.take(data, "message"); err == nil {
		err = r.conclude()
	}
	if err != nil {
		return err
	}
	var choices []object
	for _, c := range r.inOrder() {
		message := object{"role": encode(roleAssistant), "content": encode(""), "refusal": null}
		if len(c.calls) > 0 {
			message["content"] = null
			set(message, "tool_calls", c.calls)
		}
		maps.Copy(message, c.delta)
		choices = append(choices, c.wrap("message", message, encode(c.finish)))
	}
	set(r.top, "choices", choices)
	if r.usage != nil {
		r.top["usage"] = r.usage
	}
	writeJSON(w, http.StatusOK, encode(r.top))
	return nil
}

var null = jsontext.Value("null")

// wrap gives the choice around a message or a delta, with the fields that wait to be sent.
func (c *choice) wrap(body string, message object, finish jsontext.Value) object {
	fields := c.extra
	c.extra = object{}
	fields["finish_reason"], fields["logprobs"] = finish, null
	set(fields, "index", c.index)
	set(fields, body, message)
	return fields
}
