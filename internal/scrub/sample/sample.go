// Package sample makes the texts that redaction is timed on.
package sample

import (
	"math/rand/v2"
	"strings"
)

// Kinds are the kinds of ordinary text.
var Kinds = []string{"english", "chinese", "json", "code"}

// lines are model-written. In each, # stands for a random digit; about one in twelve has a finding.
var lines = map[string][]string{
	"english": {
		"Thanks for getting in touch about order A-#####. ", "The parcel left our warehouse on 2026-0#-1# and should reach you within three working days. ",
		"If the item arrived damaged, we can send a replacement or refund the $##.## that you paid.\n\n", "I'm sorry that this has taken so long, and I understand why you're frustrated. ",
		"Refunds go back to the card that was used, and banks usually need about a week to show them. ", "You can reset your password from the account page (see https://shop.example/help/account). ",
		"The key point is that the warranty covers manufacturing faults, but not ordinary wear. ", "Our support team is available from 9:00 to 17:30, Monday to Friday.\n",
		"- **Size:** medium\n- **Colour:** dark green\n", "The committee met twice in the spring, and its report recommended several changes to the timetable. ",
		"Please let me know whether there is anything else that I can help with today. ", "You can write to ana.lima##@mail.example or call (415) 555-01##. ",
	},
	"chinese": {
		"您好，感谢您联系我们的售后服务中心。", "您的订单号是2026########，目前已经从上海仓库发出。", "退款通常会在三到五个工作日内原路退回，请您耐心等待。\n",
		"如果商品在运输过程中出现损坏，我们可以为您免费更换。", "温馨提示：请保留好发票和包装，以便办理退换货手续！", "这座城市位于长江下游，自古以来就是重要的商业和文化中心。",
		"请问还有什么可以帮您的吗？", "本次活动的优惠金额为##.#元，每个账户限用一次（不可叠加）。", "新版App支持在线修改密码，也可以查看物流信息。\n\n",
		"会议决定于明年春天开始实施新的管理办法，并公开征求意见。", "我们非常理解您的心情，给您带来不便深表歉意。", "收件人李娜，手机138########。",
	},
	"json": {
		`{"id":"ord_########","status":"shipped","created_at":"2026-0#-1#T1#:2#:00Z"},`, `{"sku":"TS-####-M","name":"Cotton shirt, dark green","quantity":#,"price":1#.99},`,
		`{"request_id":"####e8a0-e29b-41d4-a716-4466####00c0","latency_ms":1##},`, `{"note":"Left with a neighbour, as the customer asked.","tags":["gift","fragile"]},`,
		`{"url":"https://shop.example/products/####?ref=mail","in_stock":true},`, `{"location":{"lat":37.####,"lng":-122.####},"city":"San Francisco"},`,
		"{\n  \"page\": #,\n  \"per_page\": 50,\n  \"total\": 1###,\n  \"next\": null\n},", `{"version":"2.#.1#","commit":"9f86d0####4c7d659a2feaa0c55ad015a3bf4f1b"},`,
		`{"currency":"EUR","amount_cents":1####,"method":"card","captured":false},`, `{"title":"Where is my refund?","body":"I sent the shoes back two weeks ago."},`,
		`{"key":"colour","value":"green","updated":17########},`, `{"customer":{"name":"Ana Lima","email":"ana##@mail.example"}},`,
	},
	"code": {
		"func (s *Store) Order(ctx context.Context, id string) (*Order, error) {\n", "\tif err != nil {\n\t\treturn nil, fmt.Errorf(\"load order %s: %w\", id, err)\n\t}\n",
		"\tfor i := 0; i < len(items); i++ {\n\t\ttotal += items[i].Price * ##\n\t}\n", "// Retry waits a little longer after each failure, up to the limit.\n",
		"def refund(self, order_id: str, amount: int = ###) -> Receipt:\n", "    token = self.session.get_token(scope=\"orders\")\n",
		"    return [row for row in rows if row.status == \"open\"]\n\n", "const response = await fetch(`${baseUrl}/orders/${orderId}`, { method: \"POST\" });\n",
		"import { useEffect, useState } from \"react\";\n", "SELECT id, created_at FROM orders WHERE customer_id = $1 LIMIT ##;\n",
		"    private static final int MAX_RETRY_COUNT = #;\n", "DATABASE_URL=postgres://app:plum##kite@db:5432/shop\n",
	},
}

// Texts returns different texts of a kind and about a size, enough that a processor cannot learn them by heart.
func Texts(kind string, size int) []string {
	r := rand.New(rand.NewPCG(1, uint64(size)))
	texts := make([]string, max(1, (256<<10)/size))
	for i := range texts {
		var text []byte
		for len(text) < size {
			for _, c := range []byte(lines[kind][r.IntN(len(lines[kind]))]) {
				if c == '#' {
					c = '0' + byte(r.IntN(10))
				}
				text = append(text, c)
			}
		}
		texts[i] = strings.ToValidUTF8(string(text[:size]), "")
	}
	return texts
}

// Hostile are starts of values and of markup that never end, to be repeated.
var Hostile = []string{
	"a", "1", "1 ", "1.", "a.", "a@", "a@b.", "+1 (", "sk-", "eyJ-", "tel1", "token=", `token="`, `token="\`, "cookie:a", "password is ", "a://", "-----BEGIN PRIVATE" + " KEY-----", "-u ", "%41", "QUFB",
	"[A", "passport A ", "京A", "\u200b", "![", "![a](", "[a]:", "](<", "<a ", `<a b="`, "<1", "<script>", "<javascript:", "`", "`` `", "\n", "\n ", "- ", "![a](//e \"", "a@b.co ",
	"token=“", "a@b.co 1234567 ", "a@b.co card ", "is 1234567", "的", "](a", "%4\n",
}

// Repeat returns unit as often as it fits into size.
func Repeat(unit string, size int) string { return strings.Repeat(unit, size/len(unit)) }
