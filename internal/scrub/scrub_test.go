package scrub_test

import (
	"crypto/sha256"
	"reflect"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/scrub"
)

func scrubber(t testing.TB, cfg scrub.Config) *scrub.Scrubber {
	t.Helper()
	s, err := scrub.New(cfg, []string{"Shop.example"})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

var (
	toModel = scrub.Scope{Direction: scrub.ToModel}
	toUser  = scrub.Scope{Direction: scrub.ToUser}
)

func TestDefaultsByDirection(t *testing.T) {
	const text = "pwd=hunter22 4111 1111 1111 1111 me@home.example you@home.example help@shop.example help@notshop.example (415) 555-0132"
	s := scrubber(t, scrub.Config{OwnContacts: []string{"+1 415 555 0132"}})
	scope := scrub.Scope{
		Given:  func(v scrub.Value) bool { return v.Canonical() == "me@home.example" },
		Number: func(scrub.Value) int { return 3 },
	}
	const stored = "pwd=[SECRET] [CREDIT_CARD] [EMAIL_ADDRESS] [EMAIL_ADDRESS] [EMAIL_ADDRESS] [EMAIL_ADDRESS] [PHONE_NUMBER]"
	for direction, want := range map[scrub.Direction]string{
		scrub.ToModel: "pwd=[SECRET] [CREDIT_CARD_3] me@home.example you@home.example help@shop.example help@notshop.example (415) 555-0132",
		scrub.ToUser:  "pwd=[SECRET] [CREDIT_CARD] me@home.example [EMAIL_ADDRESS] help@shop.example [EMAIL_ADDRESS] (415) 555-0132",
		scrub.ToStore: stored,
	} {
		scope.Direction = direction
		r := s.Text(text, scope)
		equal(t, r.Text, want)
		equal(t, r.Stored, stored)
		equal(t, r.Findings, s.Find(text))
	}
	equal(t, s.Text("4111111111111111", toModel).Text, "[CREDIT_CARD]")
}

func TestConfiguredActions(t *testing.T) {
	s := scrubber(t, scrub.Config{
		Actions:    map[string]scrub.Actions{"PHONE_NUMBER": {Store: scrub.Pseudonym, User: scrub.Block}},
		Exceptions: []string{"4242424242424242"},
	})
	scope := toModel
	scope.Digest = func(text string) []byte { sum := sha256.Sum256([]byte(text)); return sum[:] }
	r := s.Text("13800138000，138-0013-8000，13900139000", scope)
	names := strings.Split(r.Stored, "，")
	if r.Blocked || names[0] != names[1] || names[0] == names[2] || strings.ContainsAny(r.Stored, "0123456789") {
		t.Errorf("stored %q, blocked %v", r.Stored, r.Blocked)
	}
	if r = s.Text("call 13800138000", toUser); r.BlockedBy != "PHONE_NUMBER" || r.Text != "" {
		t.Errorf("got %q, blocked by %q", r.Text, r.BlockedBy)
	}
	equal(t, s.Text("4242 4242 4242 4242, 4111 1111 1111 1111", toUser).Text, "4242 4242 4242 4242, [CREDIT_CARD]")
}

func TestMistakesInTheConfigurationAreNamed(t *testing.T) {
	for want, cfg := range map[string]scrub.Config{
		`unknown type "PHONE"`: {Actions: map[string]scrub.Actions{"PHONE": {}}},
		"actions.SECRET.store": {Actions: map[string]scrub.Actions{"SECRET": {Store: scrub.Block}}},
		"patterns[0]":          {Patterns: []scrub.Pattern{{Type: "AB", Pattern: "("}}},
		`the type "staff"`:     {Fields: []scrub.Field{{Name: "a", Type: "staff"}}},
		"canaries[0]":          {Canaries: []string{"a-b"}},
	} {
		if _, err := scrub.New(cfg, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestJSONKeepsItsShape(t *testing.T) {
	s := scrubber(t, scrub.Config{Fields: []scrub.Field{{Name: "salary"}}})
	for _, c := range [][2]string{
		{`{"env": ["DB_PASSWORD=plum-42-kite", 1]}`, `{"env": ["DB_PASSWORD=[SECRET]", 1]}`},
		{`{"password":"two words","Authorization":"Bearer abcdef","密码":"swordfish"}`, `{"password":"[SECRET]","Authorization":"Bearer [SECRET]","密码":"[SECRET]"}`},
		{`{"pan":4111111111111111,"phones":[4155550132],"order_id":4111111111111111,"n":12345678901234567890}`, `{"pan":"[CREDIT_CARD]","phones":["[PHONE_NUMBER]"],"order_id":4111111111111111,"n":12345678901234567890}`},
		{`[{"name":"API_KEY","value":"abcdef"},{"name":"PORT","value":"abcdef"}]`, `[{"name":"API_KEY","value":"[SECRET]"},{"name":"PORT","value":"abcdef"}]`},
		{`{"Salary":{"net":[9000]},"grade":3}`, `{"Salary":{"net":["[SENSITIVE_FIELD]"]},"grade":3}`},
		{`{"a@b.io":1,"c@d.io":2,"x":{"e@f.io":3}}`, `{"[EMAIL_ADDRESS]":1,"[EMAIL_ADDRESS] (2)":2,"x":{"[EMAIL_ADDRESS]":3}}`},
		{`"li\u0040example.com \"ok\""`, `"[EMAIL_ADDRESS] \"ok\""`},
	} {
		equal(t, s.JSON([]byte(c[0]), toModel).Stored, c[1])
		equal(t, s.JSON([]byte(c[1]), scrub.Scope{}).Text, c[1])
	}
	r := s.JSON([]byte(`{"a@b.io":{"tel":"on 13800138000"}}`), toModel)
	equal(t, r.Text, `{"a@b.io":{"tel":"on 13800138000"}}`)
	equal(t, r.Findings[1], events.Finding{Type: "PHONE_NUMBER", Start: 3, End: 14, Path: "/[EMAIL_ADDRESS]/tel", Rule: "phone-cn"})
	equal(t, s.JSON([]byte(`{"a":`), toModel).Blocked, true)
}

func TestRestore(t *testing.T) {
	got, err := scrub.Restore([]byte(`{"card": "[CREDIT_CARD_1]", "note": ["not [CREDIT_CARD_2]"]}`), func(token string) (string, bool) {
		return `4111 "1111"`, token == scrub.Token("CREDIT_CARD", 1)
	})
	equal(t, err, nil)
	equal(t, string(got), `{"card": "4111 \"1111\"", "note": ["not [CREDIT_CARD_2]"]}`)
}

func TestExpose(t *testing.T) {
	for in, want := range map[string]string{
		`{"id": 12345678901234567890, "cost": 3, "items": [{"sku": "a", "margin": 1}, "loose"], "to": {"city": "X"}}`: `{"id":12345678901234567890,"items":[{"sku":"a"},null],"to":{"city": "X"}}`,
		`[{"id":1,"cost":2},{}]`:  `[{"id":1},{}]`,
		`"{\"id\":1,\"cost\":2}"`: `"{\"id\":1}"`,
		`"the cost is 2"`:         `null`,
	} {
		got, err := scrub.Expose([]byte(in), []string{"id", "items.sku", "to.zip", "to"})
		equal(t, err, nil)
		equal(t, string(got), want)
	}
	if _, err := scrub.Expose([]byte(`{"id":`), []string{"id"}); err == nil {
		t.Error("broken JSON was accepted")
	}
}

func TestErrorsLoseTheirInternals(t *testing.T) {
	for in, want := range map[string]string{
		`"Traceback (most recent call last):\n  File \"/srv/app.py\", line 3, in f\n    pay()\nValueError: no funds"`: `"(stack trace removed)\nValueError: no funds"`,
		`"NullPointerException: boom\n\tat com.shop.Pay.run(Pay.java:42)\n\t... 3 more"`:                              `"NullPointerException: boom\n(stack trace removed)"`,
		`"TypeError: x\n    at pay (/srv/a.js:1:2)\n    at /srv/b.js:3:4"`:                                            `"TypeError: x\n(stack trace removed)"`,
		`"panic: boom\n\ngoroutine 1 [running]:\nmain.pay()\n\t/srv/pay.go:12 +0x1d"`:                                 `"panic: boom\n\n(stack trace removed)"`,
		`"failed at com.shop.Pay.run(Pay.java:42)"`:                                                                   `"failed (stack trace removed)"`,
		`"query failed: SELECT id\nFROM orders\nWHERE id = 1\nTry later"`:                                             `"query failed: (SQL removed)\nTry later"`,
		`"bad: update orders set paid=1"`:                                                                             `"bad: (SQL removed)"`,
		`"dial 10.0.3.7:5432, db.prod.internal, http://pay/v1/x or redis:6379"`:                                       `"dial (internal address), (internal address), (internal address) or (internal address)"`,
		`{"code":500,"stack":["f","g"],"sql":"x"}`:                                                                    `{"code":500,"stack":["(stack trace removed)","(stack trace removed)"],"sql":"(SQL removed)"}`,
		`"Select a size from the list at 10:30, or see https://shop.example/help"`:                                    `"Select a size from the list at 10:30, or see https://shop.example/help"`,
		`"no funds\n` + strings.Repeat("x", 1<<20) + `"`:                                                              `"no funds\n(rest of the error removed)"`,
	} {
		got, err := scrub.CleanError([]byte(in))
		equal(t, err, nil)
		equal(t, string(got), want)
	}
}
