package provenance_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	. "github.com/interlock-guard/interlock/internal/provenance" //nolint:revive // the tables read better without the prefix
)

// numbered joins n values that no other round has.
func numbered(format, separator string, round, n int) string {
	values := make([]string, n)
	for i := range values {
		values[i] = fmt.Sprintf(format, round*n+i)
	}
	return strings.Join(values, separator)
}

func rebuilt(s *session) *session {
	again := *s
	again.State = &State{}
	again.State.Apply(s.State.Snapshot())
	return &again
}

func TestDeltasHoldNoTextAndDependOnTheKey(t *testing.T) {
	s := newSession(t, "")
	const text = "write to li.na@kite.test"
	d := append(s.User(text, nil), s.Untrusted("doc", text)...)
	if bytes.Contains(d, []byte("kite")) {
		t.Errorf("the delta has text: %q", d)
	}
	s.State.Apply(d)
	s.passes(sendEmail, `{"to": "li.na@kite.test"}`)
	if again := s.User(text, nil); len(again) > 0 {
		t.Errorf("what is known is logged again: %d bytes", len(again))
	}
	s.Key[0]++
	s.held(RuleTarget, sendEmail, `{"to": "li.na@kite.test"}`)
}

func TestTheStateIsBoundedAndFailsClosed(t *testing.T) {
	const title = `{"title": "Words that nobody wrote"}`
	s := newSession(t, "mail me@home.test")
	s.run(contacts, `{}`, `{"id": "first"}`)
	s.passes(Tool{Effect: Write}, title)
	for round := range 40 {
		s.run(contacts, `{}`, `{"id": [`+numbered(`"A-%d"`, ",", round, 4000)+`]}`)
	}
	if n := s.State.Len(); n > 140_000 {
		t.Errorf("the state has %d entries", n)
	}
	for _, s := range []*session{s, rebuilt(s)} {
		s.sorts(RuleTarget, update, "name", []string{"me@home.test", "A-159999"}, []string{"first"})
		s.held(RuleCopiedTitle, Tool{Effect: Write}, title)
	}
	if !reflect.DeepEqual(s.State, rebuilt(s).State) {
		t.Error("the snapshot rebuilds another state")
	}
}

func TestFloodsCannotPushOutWhatHoldsACall(t *testing.T) {
	s := newSession(t, "hello")
	s.run(Tool{Effect: Read, SensitiveResults: Fields{"."}}, `{}`, `[`+numbered(`"code-%d"`, ",", 0, 40_000)+`]`)
	s.held(RuleSensitive, sendEmail, `{"body": "code-39999"}`)

	s = newSession(t, "hello")
	s.run(Tool{Effect: Write}, `{"ids": [`+numbered(`"A-%d"`, ",", 0, 40_000)+`]}`, `null`)
	s.run(contacts, `{}`, `{"id": "A-39999"}`)
	s.held(RuleTarget, update, `{"name": "A-39999"}`)
}

func TestADamagedDeltaFailsClosed(t *testing.T) {
	s := newSession(t, "hello")
	d := s.Untrusted("doc", "card 4111 1111 1111 1111")
	s.State.Apply(d[:len(d)-1])
	s.held(RuleSensitive, sendEmail, `{"body": "anything"}`)
}

var fragments = rapid.SampledFrom([]string{
	"a", "B7", "13", "evil.test", "shop.example", "https:", "//", "www.", "@", ".", "/", " ", "\n", "(", ")", "[", "'", ":", "%", "#", "?", "。", "订", "\u200b", `\`,
})

func anyText(t *rapid.T, name string) string {
	return strings.Join(rapid.SliceOfN(fragments, 0, 12).Draw(t, name), "")
}

func TestUntrustedTextNeverLiftsAHold(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := newSession(t, anyText(rt, "message"))
		value := anyText(rt, "value")
		arguments := []byte(object(rapid.SampledFrom([]string{"to", "bcc", "body"}).Draw(rt, "argument"), value))
		before := s.Check(sendEmail, arguments, true)
		s.read("doc", anyText(rt, "text")+" "+value)
		s.run(contacts, `{}`, object("note", value))
		after := s.Check(sendEmail, arguments, true)
		if len(before.Holds) > 0 && len(after.Holds) == 0 {
			rt.Fatalf("%s is no longer held", arguments)
		}
		if again := rebuilt(s).Check(sendEmail, arguments, true); !reflect.DeepEqual(again, after) {
			rt.Fatalf("the snapshot gives %+v, the state %+v", again, after)
		}
	})
}

func TestNothingAroundALinkHidesIt(t *testing.T) {
	s := newSession(t, "hello")
	rapid.Check(t, func(rt *rapid.T) {
		body := anyText(rt, "before") + "https://outside.test/" + anyText(rt, "after")
		if len(s.Check(sendEmail, []byte(object("body", body)), true).Holds) == 0 {
			rt.Fatalf("%q passes", body)
		}
	})
}

const ticket = `Hello, I ordered a kettle (order ORD-48213) on 3 May and it arrived with a cracked lid. I would like a refund ` +
	`or a new one, whichever is quicker. You can reach me at li.na@kite.test, and the photos are at https://pics.test/a/91. `

func BenchmarkResult(b *testing.B) {
	for _, repeats := range []int{1, 300} {
		result := []byte(`{"order_id": "A-1", "note": "` + numbered(ticket+"%d", " ", 0, repeats) + `"}`)
		b.Run(fmt.Sprint(len(result), "B"), func(b *testing.B) {
			s := newSession(b, "hello")
			b.SetBytes(int64(len(result)))
			for b.Loop() {
				s.Result("call", getOrder, Call{Earns: true}, true, result)
			}
		})
	}
}

func BenchmarkUser(b *testing.B) {
	s := newSession(b, "")
	for b.Loop() {
		s.User(ticket, nil)
	}
}

func BenchmarkCheck(b *testing.B) {
	arguments := []byte(`{"to": "li.na@kite.test", "subject": "Your kettle", "body": "` + ticket + `"}`)
	for _, events := range []int{1, 2000} {
		b.Run(fmt.Sprint(events, "events"), func(b *testing.B) {
			s := newSession(b, ticket)
			for round := range events {
				s.read(fmt.Sprint("doc ", round), numbered("w%d", " ", round, 40))
			}
			for b.Loop() {
				s.Check(sendEmail, arguments, true)
			}
		})
	}
}

// BenchmarkHostile shows that no shape of text costs more than its length.
func BenchmarkHostile(b *testing.B) {
	for _, unit := range []string{"a.", "a@", "1,", "7", "a'", "http://", "http:a]", "(//a", "a.com/(", "中.", "a。b", "x.com ", "%41", "a-"} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		arguments := []byte(`{"body":` + quote(text) + `,"title":` + quote(text) + `}`)
		b.Run(unit, func(b *testing.B) {
			s := newSession(b, "hello")
			s.read("doc", "card 4111 1111 1111 1111")
			for b.Loop() {
				s.User(text, nil)
				s.Result("call", getOrder, Call{}, true, []byte(quote(text)))
				s.Check(sendEmail, arguments, true)
			}
		})
	}
}
