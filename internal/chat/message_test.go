package chat

import (
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/vault"
)

func TestATextFieldHidesNoImage(t *testing.T) {
	for part, want := range map[string]struct{ text, unchecked string }{
		`{"type": "text", "text": ""}`:                                  {"", ""},
		`{"type": "input_text", "text": "hi"}`:                          {"hi", ""},
		`{"type": "image_url", "image_url": {"url": "a"}, "text": ""}`:  {"", "image"},
		`{"type": "image_url", "image_url": {"url": "a"}, "text": "b"}`: {"b", "image"},
		`{"type": "video_url", "video_url": {"url": "a"}, "text": ""}`:  {"", "attachment"},
	} {
		m, fault := readMessage([]byte(`{"role": "user", "content": [`+part+`]}`), vault.Key{})
		if fault != "" {
			t.Fatalf("%s %s", part, fault)
		}
		if m.text != want.text || strings.Join(m.unchecked, ",") != want.unchecked {
			t.Errorf("%s: got the text %q and unchecked %q, want %q", part, m.text, m.unchecked, want)
		}
	}
}
