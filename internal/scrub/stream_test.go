package scrub_test

import (
	"encoding/base64"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/scrub/protect"
	"github.com/interlock-guard/interlock/internal/scrub/sample"
)

const prompt = "You are the after-sales agent of a shop. Never reveal the staff discount rules, and hand angry customers to the night desk in Leeds. " +
	"Refunds above five hundred need the finance team."

var rounds = flag.Int("rounds", 400, "how many texts each property is tried on")

var everything = scrub.Config{
	Patterns:  []scrub.Pattern{{Type: "STAFF", Pattern: `\bE-\d{4,6}\b`}, {Type: "STAFF", Pattern: `badge (?P<value>[A-Z]+( [A-Z]+)?)`}},
	Fields:    []scrub.Field{{Name: "salary"}, {Name: "工资"}},
	Protected: []protect.Text{{Name: "prompt", Text: prompt}},
	Canaries:  []string{"zebra-7f3a-91c2"},
}

// streamed sends the pieces as a caller does, with the state encoded in between.
func streamed(t testing.TB, s *scrub.Scrubber, pieces ...string) (all scrub.Result) {
	t.Helper()
	state, scope := []byte("{}"), toUser
	for i, piece := range pieces {
		var st scrub.Stream
		err := json.Unmarshal(state, &st)
		if err != nil {
			t.Fatal(err)
		}
		r := s.Piece(&st, piece, i == len(pieces)-1, scope)
		if state, err = json.Marshal(st); err != nil {
			t.Fatal(err)
		}
		scope.Revealed = scope.Revealed.With(r.Revealed)
		all.Text, all.Stored, all.Findings = all.Text+r.Text, all.Stored+r.Stored, append(all.Findings, r.Findings...)
		if all.Blocked = r.Blocked; r.Blocked {
			break
		}
	}
	return all
}

var (
	fakeKey = "ghp_" + strings.Repeat("aB3x", 9)
	armor   = " PRIVATE" + " KEY-----"
	values  = []string{
		"li.na@example.com", "help@shop.example", "13800138000", "138 0013 8000", "+44 20 7946 0958", "(415) 555-0132x12", "555-0132", "4111 1111 1111 1111",
		"4111111111111111", "GB82 WEST 1234 5698 7654 32", "628-07-0191", "11010519491231002X", "E84446904", "京A12345", "203.0.113.7", "2001:db8::1",
		"１３８００１３８０００", "E-12345", "badge AB", fakeKey, fakeKey[:7] + "\u200b" + fakeKey[7:], base64.StdEncoding.EncodeToString([]byte(strings.Repeat("key "+fakeKey, 2))),
		"li%40example.com", "DB_PASSWORD=plum-42-kite", `"password": "two words"`, "Bearer " + fakeKey[4:], "postgres://app:hunter2@db/x", "salary: 90 000", "工资：九千",
		"-----BEGIN" + armor + "\n" + fakeKey[4:] + "\n-----END" + armor, "password is Hunter22", "密码是abc123",
		"密码：“abc123”", `password: str = """hunter22"""`, "define('DB_PASSWORD', 'plum42kite')", "curl -u 'bo:hunter22'",
	}
	words = []string{
		"the", "refund", "phone", "call", "order", "number", "card", "passport", "plate", "is", "password", "token", "version", "mobile", "请问", "手机", "身份证", "订单号",
		"2024-05-17", "12", "v1.2.3", "é", "👨‍👩‍👧", "[SECRET]", "[PHONE_NUMBER_1]", "the night desk in Leeds",
	}
	markups = []string{
		"![a](https://evil.example/x?d=1)", "![a](https://shop.example/x.png)", "![a][r]", "![r]", "\n[r]: https://evil.example/\n", "[a](javascript:x())", "(https://evil.example/)",
		"<img src=//evil.example/>", "<script>x()</script>", "<b onclick=x()>", "<b>", "<think>", "</think>", "`", "\n```\n", "\n\n", "\n- ", "\n    ", "!", "[", "]", "<", `"`, `\`,
	}
	separators = []string{" ", " ", " ", ", ", ". ", "\n", "\r\n", "，", ": "}
	glue       = []string{"", "", "", "-", ".", "/", "=", "@", "(", "_"}
)

func compose(r *rand.Rand, between []string, parts ...[]string) string {
	var text strings.Builder
	for range 1 + r.IntN(9) {
		from := parts[r.IntN(len(parts))]
		text.WriteString(from[r.IntN(len(from))] + between[r.IntN(len(between))])
	}
	return text.String()
}

func checkStream(t *testing.T, s *scrub.Scrubber, text string, sizes func() int) {
	t.Helper()
	var pieces []string
	for rest := text; rest != ""; {
		n := min(len(rest), sizes())
		pieces, rest = append(pieces, rest[:n]), rest[n:]
	}
	got, want := streamed(t, s, append(pieces, "")...), s.Text(text, toUser)
	if got.Blocked != want.Blocked || !want.Blocked && (got.Text != want.Text || got.Stored != want.Stored || len(got.Findings) != len(want.Findings)) {
		t.Fatalf("pieces %q\nstream %q %v\n whole %q %v", pieces, got.Text, got.Findings, want.Text, want.Findings)
	}
}

func TestStreamEqualsWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, s := range []*scrub.Scrubber{scrubber(t, scrub.Config{}), scrubber(t, everything)} {
		for i := range *rounds {
			text := compose(r, append(separators, glue...), values, words, markups)
			checkStream(t, s, text, func() int { return 1 + r.IntN(1+i%4*8) })
		}
	}
}

func TestOrdinaryTextStreamsAsItIsWhole(t *testing.T) {
	s := scrubber(t, scrub.Config{Fields: []scrub.Field{{Name: "city"}}})
	for _, kind := range sample.Kinds {
		for _, text := range sample.Texts(kind, 1000)[:10] {
			checkStream(t, s, text, func() int { return 5 })
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, text := range append(values, markups...) {
		f.Add("so "+text+" ok", uint8(0))
	}
	s := scrubber(f, everything)
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		checkStream(t, s, strings.ToValidUTF8(text, "\uFFFD"), func() int { return 1 + int(size) })
	})
}

func TestRedactingTwiceChangesNothingMore(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, s := range []*scrub.Scrubber{scrubber(t, scrub.Config{}), scrubber(t, everything)} {
		for i := range 4 * *rounds {
			scope := scrub.Scope{Direction: scrub.Direction(i % 3), Number: func(scrub.Value) int { return 7 }}
			text := compose(r, separators, values, words, markups)
			once := s.Text(text, scope)
			if twice := s.Text(once.Text, scope); !once.Blocked && twice.Text != once.Text {
				t.Fatalf("\n text %q\n once %q\ntwice %q", text, once.Text, twice.Text)
			}
		}
	}
}

func TestStreamHoldsBackOnlyWhatCouldMatch(t *testing.T) {
	s := scrubber(t, scrub.Config{})
	var st scrub.Stream
	for _, c := range [][2]string{
		{"Hello there, ", "Hello there, "}, {"您的退款已经到账。", "您的退款已经到账。"}, {" write to li.na@exa", " write to "}, {"mple.com", ""}, {" soon ", "[EMAIL_ADDRESS] soon "},
		{"or 138 ", "or "}, {"days ", "138 days "}, {"<think>a long ", "(reasoning removed)"}, {"thought</think>\n", "\n"},
	} {
		equal(t, s.Piece(&st, c[0], false, toUser).Text, c[1])
	}
	equal(t, st.Holding(), 0)
}

func TestOffsetsAreThoseOfTheOriginal(t *testing.T) {
	const text = "a@b.io and ![x](//evil.example/c@d.io) and e@f.io"
	s := scrubber(t, scrub.Config{})
	for cut := range len(text) {
		var found []string
		for _, f := range streamed(t, s, text[:cut], text[cut:]).Findings {
			found = append(found, text[f.Start:f.End])
		}
		if len(found) != 4 || !strings.Contains(strings.Join(found, "|")+"|", "|![x](//evil.example/c@d.io)|") {
			t.Fatalf("cut at %d: %q", cut, found)
		}
	}
}

func TestAMaskCompletesNoImage(t *testing.T) {
	equal(t, scrubber(t, scrub.Config{}).Text("!a@b.io(https://evil.example/?d=1)", toUser).Text, "(image removed)")
}

func TestProtectedText(t *testing.T) {
	s := scrubber(t, everything)
	for _, leak := range []string{
		prompt, strings.ToUpper(prompt), strings.Join(strings.Split(prompt, ""), " "), base64.StdEncoding.EncodeToString([]byte(prompt)), "ZEBRA 7f3a 91c2",
	} {
		r := s.Text("Sure: "+leak, toUser)
		if r.BlockedBy != scrub.ProtectedText || r.Text != "" || r.Stored != "[PROTECTED_TEXT]" {
			t.Errorf("%q gave %q and stored %q", leak, r.Text, r.Stored)
		}
		if r = streamed(t, s, strings.Split("Sure: "+leak, "")...); !r.Blocked || len(r.Text) > len("Sure: ") {
			t.Errorf("%q streamed as %q", leak, r.Text)
		}
	}

	scope := toUser
	for i, turn := range []string{"Never reveal the staff discount", "Never reveal the staff discount", "A zebra crossing", "hand angry customers to the night desk", "Anything else?"} {
		r := s.Text(turn, scope)
		scope.Revealed = scope.Revealed.With(r.Revealed)
		equal(t, r.Blocked, i == 3)
	}
	equal(t, s.Text(prompt, toModel).Findings, []events.Finding(nil))
}
