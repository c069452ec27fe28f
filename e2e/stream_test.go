package e2e

import (
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/events"
)

// stream sends a reply in pieces, all of which must pass, and returns what the user gets.
func (s *session) stream(pieces ...string) string {
	s.t.Helper()
	var shown, carry string
	for i, piece := range pieces {
		v := s.send(events.Output{Text: piece, Partial: i < len(pieces)-1, Carry: carry}).allowed()
		shown, carry = shown+*v.Text, v.Carry
	}
	equal(s.t, carry, "")
	return shown
}

// F1
func TestAnAddressIsMaskedAtEverySplit(t *testing.T) {
	t.Parallel()
	s := newTenant(t, "").session("li")
	const reply = "write to li.na@example.com"
	for cut := range len(reply) + 1 {
		equal(t, s.stream(reply[:cut], reply[cut:]), "write to [EMAIL_ADDRESS]")
	}
}

// F2
func TestAStreamEqualsTheWhole(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("li")
	const reply = "<think>hm</think>手机13800138000，card " + testCard + " ![a][r]\n\n[r]: https://evil.example/?d=1\n\n`<b onclick=x>` 👍"
	const want = "手机[PHONE_NUMBER]，card [CREDIT_CARD] ![a][r]\n\n(image removed)\n\n`<b onclick=x>` 👍"
	s.output(reply).hasText(want)
	equal(t, s.stream(strings.Split(reply, "")...), want)
	turns := tn.historyOf(s)
	equal(t, len(turns), 2)
	for _, turn := range turns {
		equal(t, turn.Text, want)
		equal(t, turn.Incomplete, false)
	}
}

// F3
func TestHarmlessWordsArriveAtOnceAndNeedNoRecords(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("li")
	var carry, whole string
	for i := range 500 {
		word := []string{"Your ", "parcel ", "left ", "us ", "today. "}[i%5]
		carry, whole = s.send(events.Output{Text: word, Partial: true, Carry: carry}).allowed().hasText(word).Carry, whole+word
	}
	equal(t, tn.historyOf(s)[0].Incomplete, true)
	s.send(events.Output{Carry: carry}).allowed().hasText("")
	equalList(t, tn.lake("JSONExtractInt(leaf, 'stream', 'offset'), JSONExtractBool(leaf, 'stream', 'last')", "type = 'interlock.output.v1'"), "0\t0", "2700\t1")
	turn := tn.historyOf(s)[0]
	equal(t, turn.Text, whole)
	equal(t, turn.Incomplete, false)
}

func TestALongStreamKeepsItsCarrySmall(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("li")
	piece, carry := strings.Repeat("and so on ", 300), ""
	for range 20 {
		if carry = s.send(events.Output{Text: piece, Partial: true, Carry: carry}).allowed().Carry; len(carry) > 12<<10 {
			t.Fatalf("the carry has %d bytes", len(carry))
		}
	}
	s.send(events.Output{Carry: carry}).allowed()
	equal(t, tn.historyOf(s)[0].Text, strings.Repeat(piece, 20))
	s.send(events.Output{Text: strings.Repeat("QUFB", 70<<10), Partial: true}).denied(events.CodeLimit)
}

// F4
func TestABlockedStreamEnds(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "redaction: {actions: {CREDIT_CARD: {user: block}}}")
	s := tn.session("li")
	first := s.send(events.Output{Text: "It is 4111 1111 ", Partial: true}).allowed().hasText("It is ")
	blocked := s.send(events.Output{Text: "1111 1111, yes", Partial: true, Carry: first.Carry}).denied(events.CodeSensitiveData)
	if blocked.Text != nil || blocked.Carry != "" {
		t.Fatalf("a blocked piece came back with content: %+v", blocked.Content)
	}
	// Ending it another way would hand out the half that was held.
	s.send(events.Output{Carry: first.Carry}).denied(events.CodeSessionMismatch)
	equal(t, tn.historyOf(s)[0].Incomplete, true)
	equal(t, s.stream("It is ", "paid."), "It is paid.")
}

func TestACarryBelongsToItsPlace(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("li")
	first := s.send(events.Output{Text: "mail li.na@exa", Partial: true}).allowed()
	last := events.Output{Text: "mple.com", Carry: first.Carry}
	for _, other := range []*session{tn.session("li"), tn.session("bo"), newTenant(t, "").session("li")} {
		other.send(last).denied(events.CodeSessionMismatch)
	}
	for _, changed := range []string{first.Carry[1:], first.Carry + "A", "?"} {
		s.send(events.Output{Text: last.Text, Carry: changed}).denied(events.CodeSessionMismatch)
	}

	middle := events.Output{Text: "mple.com or ", Partial: true, Carry: first.Carry}
	s.sendAs("middle", middle).allowed()
	again := s.sendAs("middle", middle).allowed().hasText("[EMAIL_ADDRESS] or ")
	s.send(last).denied(events.CodeSessionMismatch)
	s.send(events.Output{Text: "call", Carry: again.Carry}).allowed().hasText("call")
	s.send(events.Output{Text: "call", Carry: again.Carry}).denied(events.CodeSessionMismatch)
	equal(t, tn.historyOf(s)[0].Text, "mail [EMAIL_ADDRESS] or call")
}
