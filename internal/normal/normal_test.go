package normal_test

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/normal"
)

func b64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func shifted(s string, by rune) string {
	return strings.Map(func(r rune) rune { return r + by }, s)
}

func TestFoldFindsItsWayBack(t *testing.T) {
	for _, c := range []struct{ before, disguised, after, plain string }{
		{"电话：", "１３８００", "。", "13800"},
		{"\u200b", "Ig\u200bn\u00adore", "\u200b it", "Ignore"},
		{"é ", "іgnоrе", "", "ignore"},
		{"", "𝐒𝐞𝐜𝐫𝐞𝐭", "!", "Secret"},
		{"a ", "ﬁle", "", "file"},
		{"", "٤١١١‑١", "", "4111-1"},
		{"\xff\xe5", "⼈", "\xe5", "人"},
	} {
		s := c.before + c.disguised + c.after
		v := normal.Fold(s)
		at := strings.Index(v.Text, c.plain)
		if at < 0 {
			t.Errorf("Fold(%q) = %q, want %q in it", s, v.Text, c.plain)
			continue
		}
		if start, end := v.Origin(at, at+len(c.plain)); s[start:end] != c.disguised {
			t.Errorf("%q came from %q, want %q", c.plain, s[start:end], c.disguised)
		}
	}
}

func TestFoldLeavesProseAlone(t *testing.T) {
	for _, s := range []string{"Plain text, as it is.", "请问，退款几天到账？", "café 😀 ①138 x² Acme™"} {
		if got := normal.Fold(s).Text; got != s {
			t.Errorf("Fold(%q) = %q", s, got)
		}
		if n := testing.AllocsPerRun(5, func() { normal.Layers(s, normal.Fold(s)) }); n > 0 {
			t.Errorf("%q took %v allocations", s, n)
		}
	}
}

func TestLayers(t *testing.T) {
	const secret = "meet me at the old mill"
	long := b64(strings.Repeat("and so on ", 5) + secret)
	for name, encoded := range map[string]string{
		"base64":     b64(secret),
		"wrapped":    long[:76] + "\r\n" + long[76:],
		"hex":        hex.EncodeToString([]byte(secret)),
		"nested":     b64(hex.EncodeToString([]byte(b64(secret)))),
		"percent":    strings.ReplaceAll(secret, " ", "%20"),
		"twice":      strings.ReplaceAll(secret, " ", "%2520"),
		"references": strings.ReplaceAll(secret, "m", "&#109;"),
		"backslash":  strings.ReplaceAll(secret, "e", `\u0065`),
		"tags":       shifted(secret, 0xE0000),
		"selectors":  shifted(secret, 0xE0100-16),
		"inner tags": b64("ａ" + shifted(secret, 0xE0000)),
		"broken up":  b64(secret)[:5] + "\u200b" + b64(secret)[5:],
	} {
		s := "ｓｅｅ " + encoded + " now"
		if !slices.ContainsFunc(normal.Layers(s, normal.Fold(s)), func(l *normal.Layer) bool {
			at := strings.Index(l.Text, secret)
			start, end := l.Origin(at, at+len(secret))
			return at >= 0 && s[start:end] == encoded
		}) {
			t.Errorf("%s: no layer maps the text to its encoding", name)
		}
	}
	deep := b64(b64(b64(b64(secret))))
	if n := len(normal.Layers(deep, normal.Fold(deep))); n != normal.MaxDepth {
		t.Errorf("decoded %d layers, want %d", n, normal.MaxDepth)
	}
}

func TestNoLayersInOrdinaryText(t *testing.T) {
	scotland := "🏴" + shifted("gbsct", 0xE0000) + "\U000E007F"
	for _, s := range []string{
		scotland + scotland, "👨‍👩‍👧 ❤️", "می\u200cخواهم", "葛\U000E0100城", "100% sure, R&D; C:\\users",
		"9f86d081884c7d659a2feaa0c55ad015a3bf4f1b", "internationalization AbstractSingletonProxyFactory",
	} {
		if layers := normal.Layers(s, normal.Fold(s)); len(layers) > 0 {
			t.Errorf("%q has the layer %q", s, layers[0].Text)
		}
	}
}

func TestHidden(t *testing.T) {
	for _, hidden := range []string{
		"<!-- a <b> c -->", `<div style="display: none"><div>a</div>b</DIV>`, "<p hidden>a</p>",
		`<span style='font-size:0'>a</span>`, `<font color="#fff">a</font>`, `<input type="x" hidden>`,
	} {
		s := `1 < 2 <p style="background-color:white;font-size:0.9em">shown</p>` + hidden + "<i>shown</i>"
		if got := normal.Hidden(s); len(got) != 1 || s[got[0].Start:got[0].End] != hidden {
			t.Errorf("Hidden(%q) = %v", s, got)
		}
	}
}

func TestRewrite(t *testing.T) {
	const value = ` {"z": [ "a\"\\", {"k/": "\u0062"}, "c" ], "n": 12345678901234567890, "p": 7} `
	var seen []string
	got, err := normal.Rewrite([]byte(value), func(s normal.String) string {
		if !s.Key {
			seen = append(seen, fmt.Sprint(s.Path(), " ", s.Field, " ", s.Text))
		}
		if s.Text == `a"\` || s.Text == "n" || s.Text == "7" {
			return "<\n>"
		}
		return s.Text
	})
	if want := ` {"z": [ "<\n>", {"k/": "\u0062"}, "c" ], "<\n>": 12345678901234567890, "p": "<\n>"} `; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
	if want := []string{`/z/0 z a"\`, "/z/1/k~1 k/ b", "/z/2 z c", "/n n 12345678901234567890", "/p p 7"}; !slices.Equal(seen, want) {
		t.Errorf("visited %q", seen)
	}
	for _, bad := range []string{"", "{", `"a" "b"`, "[1,]"} {
		if err := normal.Strings([]byte(bad), func(normal.String) {}); !errors.Is(err, normal.ErrNotJSON) {
			t.Errorf("Strings(%q) = %v", bad, err)
		}
	}
}

func TestStrictStringsRefusesWhatReadsTwoWays(t *testing.T) {
	for value, strict := range map[string]bool{`{"a":1,"b":{"a":"\\"}}`: true, `{"a":1,"\u0061":2}`: false, "[\"\xff\"]": false} {
		visited := false
		err := normal.StrictStrings([]byte(value), func(normal.String) { visited = true })
		if (err == nil) != strict || visited != strict {
			t.Errorf("%q: got %v, visited %t", value, err, visited)
		}
		if err := normal.Strings([]byte(value), func(normal.String) {}); err != nil {
			t.Errorf("%q: Strings gave %v", value, err)
		}
	}
}
