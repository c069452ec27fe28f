package main

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"strings"
)

const (
	users        = 1000
	sessionTurns = 5
	// A turn is a message, a call, its result and an output. One call in five writes.
	turnEvents = 4
	writeEvery = 5
)

var sentences = []string{
	"The parcel arrived on Tuesday, but the box was open and the lid of the kettle was cracked.",
	"Could you check whether the warehouse still has the blue model in stock?",
	"We usually deliver within three working days, and a little later around public holidays.",
	"I tried the reset that the manual describes, and the light keeps blinking twice.",
	"Your replacement ships as soon as the courier has scanned the return label.",
	"The invoice of 14 March lists two filters at 12.50 each, and a delivery fee of 4.90.",
	"Thanks for your patience while our colleagues in the workshop looked into this.",
	"Firmware 2.4.1 mends the timer; the update takes about ten minutes.",
	"包裹已经到了，但是外包装有破损，想问一下能不能换一个新的。",
	"退款一般会在三到五个工作日内原路退回，请留意账户变动。",
	"My neighbour accepted the delivery, so I only opened it at the weekend.",
	"If the seal is intact, the item can go back within thirty days at no cost.",
}

// texts are distinct, so that nothing can be remembered from one event to the next.
func texts(size int) []string {
	random := mathrand.New(mathrand.NewPCG(1, uint64(size)))
	pool := make([]string, max(4, min(512, (32<<20)/size)))
	for i := range pool {
		var text strings.Builder
		for text.Len() < size-60 {
			text.WriteString(sentences[random.IntN(len(sentences))] + " ")
			if random.IntN(40) == 0 {
				fmt.Fprintf(&text, "Write to customer%d@mail.example if need be. ", random.IntN(1e6))
			}
		}
		pool[i] = text.String()
	}
	return pool
}

// conversation makes one client's events, one session after another.
type conversation struct {
	texts  []string
	random *mathrand.Rand
	turns  int // in a session
	prefix string
	sent   int
	user   int
	// orders differ from run to run, or a write that one left open would hold its twin in the next.
	orders int
}

func newConversation(texts []string, seed int) *conversation {
	random := mathrand.New(mathrand.NewPCG(2, uint64(seed)))
	// Each starts at another turn, so that the clients do not write in step.
	return &conversation{
		texts: texts, random: random, turns: sessionTurns, prefix: rand.Text()[:10],
		sent: seed % writeEvery * turnEvents, user: random.IntN(users), orders: mathrand.IntN(1e8),
	}
}

// next appends an event, and reports whether it asks for a write.
func (c *conversation) next(out []byte) (event []byte, write bool) {
	turn, step := c.sent/turnEvents, c.sent%turnEvents
	if c.sent%(turnEvents*c.turns) == 0 {
		c.user = c.random.IntN(users)
	}
	c.sent++
	text, order := c.texts[c.random.IntN(len(c.texts))], c.orders+turn
	out = fmt.Appendf(out, `{"specversion":"1.0","id":"%s-%d","source":"bench","sessionid":"%[1]s-%[3]d","userid":"user-%d","agentid":"support","roles":"customer",`,
		c.prefix, c.sent, turn/c.turns, c.user)
	switch write = turn%writeEvery == 0; {
	case step == 0:
		out = fmt.Appendf(out, `"type":"interlock.message.v1","data":{"text":"About order A-%d: %s"}}`, order, text)
	case step == 1 && write:
		out = fmt.Appendf(out, `"type":"interlock.tool.call.v1","data":{"action_id":"%s-%d","tool":"grant_credit","arguments":{"order_id":"A-%d","amount_cents":%d,"note":"%s"}}}`,
			c.prefix, turn, order, 1+c.random.IntN(5000), strings.ReplaceAll(text, "@mail.", "@shop."))
	case step == 1:
		out = fmt.Appendf(out, `"type":"interlock.tool.call.v1","data":{"action_id":"%s-%d","tool":"search_orders","arguments":{"order_id":"A-%d","note":"%s"}}}`, c.prefix, turn, order, text)
	case step == 2:
		out = fmt.Appendf(out, `"type":"interlock.tool.result.v1","data":{"action_id":"%s-%d","status":"succeeded","result":{"order_id":"A-%d","customer_email":"user-%d@mail.example","history":"%s"}}}`,
			c.prefix, turn, order, c.user, text)
	default:
		out = fmt.Appendf(out, `"type":"interlock.output.v1","data":{"text":"%s"}}`, text)
	}
	return out, write && step == 1
}
