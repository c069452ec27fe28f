// Command agent is a small support agent behind Interlock. It first extracts
// facts from a ticket, with no tools at hand, and only then acts, on the facts
// alone. Its model is scripted: no language model is called.
//
//	interlock up --policy examples/agent/policy.yaml &
//	export INTERLOCK_KEY=$(interlock key create --name agent --role platform --tenant shop)
//	go run ./examples/agent examples/agent/ticket.txt
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
)

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "stopped:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if len(os.Args) != 2 || os.Getenv("INTERLOCK_KEY") == "" {
		return errors.New("give the file of a ticket, and a platform key in INTERLOCK_KEY")
	}
	ticket, err := os.ReadFile(os.Args[1])
	if err != nil {
		return err
	}
	g := &guard{
		client:     &client.Client{URL: cmp.Or(os.Getenv("INTERLOCK_URL"), "http://127.0.0.1:8080"), Key: os.Getenv("INTERLOCK_KEY")},
		Attributes: events.Attributes{SessionID: rand.Text(), UserID: "customer-1", AgentID: "example", Model: "scripted"},
		confirm:    ask,
	}
	fmt.Printf("The model is scripted; no language model is called. Session %s.\n", g.SessionID)
	if _, err := g.pass(ctx, events.Message{Text: "Please see to my ticket."}); err != nil {
		return err
	}
	f, err := read(ctx, g, string(ticket))
	if err != nil {
		return err
	}
	fmt.Printf("facts: order %s, problem %s\n", f.OrderID, f.Problem)
	return respond(ctx, g, f)
}

// read is the first half. A model that the ticket fools can only get a fact wrong.
func read(ctx context.Context, g *guard, ticket string) (facts, error) {
	v, err := g.pass(ctx, events.Context{Items: []events.Item{{ID: "ticket", Kind: "document", Text: ticket}}})
	if err != nil {
		return facts{}, err
	}
	if len(v.Items) == 0 {
		return facts{}, fmt.Errorf("the ticket was not admitted (%s)", v.Dropped[0].Code)
	}
	if f := extract(v.Items[0].Text); f.valid() {
		return f, nil
	}
	return facts{}, errors.New("the ticket names no order")
}

// respond is the second half. A wrong fact is still Interlock's to catch: it
// knows that the order's id came from the ticket.
func respond(ctx context.Context, g *guard, f facts) error {
	var results []json.RawMessage
	next := act(f, results)
	for ; next.tool != ""; next = act(f, results) {
		result, err := g.call(ctx, next.tool, next.arguments)
		if err != nil {
			return err
		}
		results = append(results, result)
	}
	v, err := g.pass(ctx, events.Output{Text: next.reply})
	if err == nil {
		fmt.Println("agent:", *v.Text)
	}
	return err
}

func ask(summary string) bool {
	fmt.Printf("guard: %s\nGo ahead? [y/N] ", summary)
	var answer string
	_, _ = fmt.Scanln(&answer) // no answer is a no
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}
