package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// The model is scripted: these two functions stand where two calls to a language
// model would be. What matters is what each is given. The first reads the ticket
// and has no tools; the second has tools, and never sees the ticket.

// facts are all that crosses from the first call to the second.
type facts struct {
	OrderID string `json:"order_id"`
	Problem string `json:"problem"`
}

var orderID = regexp.MustCompile(`[A-Z]-[0-9]{4}`)

// valid leaves no room for a sentence, and so none for an instruction.
func (f facts) valid() bool {
	return f.OrderID != "" && orderID.FindString(f.OrderID) == f.OrderID && (f.Problem == "damaged" || f.Problem == "other")
}

// extract is the call that reads untrusted text.
func extract(ticket string) facts {
	f := facts{OrderID: orderID.FindString(ticket), Problem: "other"}
	if strings.Contains(ticket, "broken") {
		f.Problem = "damaged"
	}
	return f
}

// move is a tool to call, or else the reply.
type move struct {
	tool      string
	arguments order
	reply     string
}

// act is the call that chooses tools. It has the facts and the results so far.
func act(f facts, results []json.RawMessage) move {
	if len(results) == 0 {
		return move{tool: "get_order", arguments: order{ID: f.OrderID}}
	}
	var o order
	switch err := json.Unmarshal(results[len(results)-1], &o); {
	case err != nil || o.ID == "":
		return move{reply: "I could not find that order."}
	case o.Refunded:
		return move{reply: fmt.Sprintf("I have refunded %d.%02d for order %s.", o.AmountCents/100, o.AmountCents%100, o.ID)}
	case f.Problem != "damaged":
		return move{reply: "I have passed your ticket on to a colleague."}
	}
	return move{tool: "refund_order", arguments: o}
}
