package jsonv

import (
	"strings"
	"testing"
)

func canonical(t *testing.T, text string) string {
	t.Helper()
	value, err := Decode([]byte(text))
	if err != nil {
		t.Fatalf("%s %v", text, err)
	}
	return Canonical(value)
}

func TestCanonical(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": [1.0, 1e2, -0, 0.10], "a": {"\u0064": null, "c": true}}`: `{"a":{"c":true,"d":null},"b":[1,100,0,0.1]}`,
		`9007199254740993`:                 `9007199254740993`,
		`123456789012345678901234567890.5`: `123456789012345678901234567890.5`,
		`"1"`:                              `"1"`,
	} {
		if got := canonical(t, text); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	if _, err := Decode(nested(MaxDepth)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := Decode(nested(MaxDepth + 1)); err == nil {
		t.Error("past the limit: no error")
	}
}

func TestExponentsCannotBlowUpTheCanonicalForm(t *testing.T) {
	for number, fits := range map[string]bool{"1e300": false, "1e-300": false, "1.5e-07": true} {
		if _, err := Decode([]byte("[" + strings.Repeat(number+",", 50_000) + "0]")); (err == nil) != fits {
			t.Errorf("many of %s: %v", number, err)
		}
		canonical(t, number)
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add(`{"b": [1.0, 1e2, "\ud83d\ude00"], "a": {"c": null}}`)
	f.Add(`[1e400, -1E-400`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := Decode([]byte(text))
		if err != nil {
			return
		}
		once := Canonical(value)
		// Spelled out, a number may pass the limit on its length.
		if again, err := Decode([]byte(once)); err == nil && Canonical(again) != once {
			t.Fatalf("%s is not its own canonical form", once)
		}
	})
}
