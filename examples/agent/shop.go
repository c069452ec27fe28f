package main

import "fmt"

type order struct {
	ID          string `json:"order_id"`
	AmountCents int    `json:"amount_cents,omitzero"`
	Refunded    bool   `json:"refunded,omitzero"`
}

var prices = map[string]int{"A-1001": 4200, "A-1002": 189900}

// runTool stands for the shop's own API. A real one would take the verdict's
// idempotency key too.
func runTool(tool string, arguments order) order {
	switch price, known := prices[arguments.ID]; {
	case !known:
		return order{}
	case tool == "refund_order":
		fmt.Printf("shop:  paid back %d cents for %s\n", arguments.AmountCents, arguments.ID)
		return order{ID: arguments.ID, AmountCents: arguments.AmountCents, Refunded: true}
	default:
		return order{ID: arguments.ID, AmountCents: price}
	}
}
