package redact

import (
	"reflect"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/vault"
)

// FuzzCarry holds that a carry opens, unchanged, in its own session, and that nothing else does.
func FuzzCarry(f *testing.F) {
	f.Add("write to li.na@exa", "session", uint16(0), byte(1))
	f.Add("<think>a", "", uint16(40), byte(32))
	f.Add("![a][r] <img src=", "会话", uint16(999), byte(0xFF))
	scrubber, err := scrub.New(scrub.Config{}, nil)
	if err != nil {
		f.Fatal(err)
	}
	own, foreign := vault.NewSealer(vault.Key{1}), vault.NewSealer(vault.Key{2})
	f.Fuzz(func(t *testing.T, text, session string, at uint16, flip byte) {
		c := carry{ID: "stream", Pieces: 1}
		c.Unrecorded = scrubber.Piece(&c.Stream, strings.ToValidUTF8(text, ""), false, scrub.Scope{}).Stored
		sealed, err := c.seal(own, session)
		if err != nil {
			t.Fatal(err)
		}
		opened, err := openCarry(own, session, sealed)
		if err != nil {
			t.Fatal(err)
		}
		got, want := scrubber.Piece(&opened.Stream, "mple.com", true, scrub.Scope{}), scrubber.Piece(&c.Stream, "mple.com", true, scrub.Scope{})
		if !reflect.DeepEqual(got, want) || opened.Unrecorded != c.Unrecorded {
			t.Errorf("the stream went on as %+v, want %+v", got, want)
		}

		changed := []byte(sealed)
		changed[int(at)%len(changed)] ^= max(flip, 1)
		refuses := func(what string, sealer *vault.Sealer, session, text string) {
			if _, err := openCarry(sealer, session, text); err == nil {
				t.Errorf("%s was opened", what)
			}
		}
		refuses("a changed carry", own, session, string(changed))
		refuses("another session's carry", own, session+"x", sealed)
		refuses("another user's carry", foreign, session, sealed)
		refuses("plain text", own, session, text)
	})
}
