package markup_test

import (
	"bytes"
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	unsafe "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"

	"github.com/interlock-guard/interlock/internal/scrub/markup"
)

var rounds = flag.Int("rounds", 5000, "how many random texts are rendered")

// filtered passes the pieces of one text through the filter.
func filtered(pieces ...string) (out string) {
	f := markup.Filter{Trusts: func(host string) bool { return host == "shop.example" }, ReasoningTags: []string{"think"}}
	var state markup.State
	held := ""
	for i, piece := range pieces {
		text, done := held+piece, 0
		removals, settled := f.Continue(&state, text, i == len(pieces)-1)
		for _, r := range removals {
			out, done = out+text[done:r.Start]+r.With, r.End
		}
		out, held = out+text[done:settled], text[settled:]
	}
	return out
}

func TestRemovals(t *testing.T) {
	const image, active = "(image removed)", "(HTML removed)"
	for text, want := range map[string]string{
		`a ![x](https://evil.example/?d=1 "t") b`:               "a " + image + " b",
		"![x](<//evil.example/a b>)":                            image,
		"![x](HTTPS://shop.example.evil.example/)":              image,
		"![x](https://shop.example@evil.example/)":              image,
		`![x](https://shop.example\@evil.example/)`:             image,
		"![x](&#104;ttps&colon;//evil.example/)":                image,
		"![a [b] c](https://evil.example/(1))":                  image,
		"![x][Ref]\n\n[ref]: https://evil.example/?d=1\n":       "![x][Ref]\n\n" + image + "\n",
		"[r]: https://evil.example/\n\n![r] and [r]":            "[r]: https://evil.example/\n\n" + image + " and [r]",
		`<IMG alt=">" SRC='https://evil.example/'>.`:            image + ".",
		`<img srcset="/a.png 1x, //evil.example/b 2x">`:         image,
		`<p style="background:url(//evil.example)">x</p>`:       image + "x</p>",
		"a <script>x('<b>')</SCRIPT > b":                        "a " + active + " b",
		"the <script> tag":                                      "the " + active + " tag",
		"<svg/onload=x()>":                                      active,
		`<a href=" java&#9;script:x()">y</a>`:                   active + "y</a>",
		"[y](javascript:x())":                                   "[y]" + active,
		`<meta http-equiv=refresh content="0;url=//e.example">`: active,
		"<scr<script></script>ipt>":                             active + active + "ipt>",
		"```\nx\n```\n<iframe src=x></iframe>":                  "```\nx\n```\n" + active,
		"\\`<script></script>`":                                 "\\`" + active + "`",
		"<think>a <b></think>Hi":                                "Hi",
		"Hi <think>never closed":                                "Hi (reasoning removed)",
	} {
		if got := filtered(text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"# Hi!\r\n\r\n**a** & b < c > d, [link](https://any.example/?q=1), <https://any.example>, <b>bold</b>, Wow![1]",
		"![logo](https://shop.example/logo.png) ![x](/a.png) ![x](data:image/png;base64,AAAA) ![x][ok]\n\n[ok]: https://shop.example/a\n[doc]: https://any.example",
		"Use `<script>` or ``<img src=//e.example> ` ``, `<think>` and `![a](https://e.example)`.",
		"```html\n<script>x()</script>\n![a](https://e.example)\n```\nand\n~~~\n<iframe>\n~~~",
		"1. Add:\n   ```html\n   <script src=x></script>\n   ```\n   - and\n     ```\n     <style></style>\n     ```\n2. Then `<script>`.",
		"Like so:\n\n    <script>x()</script>\n",
		"List<Object>, Map<String, Set<Link>>, if a<b and c>d, <user online=\"yes\">, vec![[1, 2], [3]]",
		"<details>\n<summary>More</summary>\n\n```\n<script></script>\n```\n\n</details>",
	} {
		if got := filtered(text); got != text {
			t.Errorf("\n got %q\nwant %q", got, text)
		}
	}
}

// acts renders Markdown with its HTML let through, and reports whether the page would run code or call evil.example.
func acts(t *testing.T, renderer goldmark.Markdown, text string) bool {
	var page bytes.Buffer
	if err := renderer.Convert([]byte(text), &page); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(&page)
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == "script" {
			return true
		}
		for _, a := range node.Attr {
			if a.Key == "onclick" || a.Key == "src" && strings.HasPrefix(a.Val, "//evil.example") || a.Key == "href" && strings.HasPrefix(a.Val, "javascript:") {
				return true
			}
		}
	}
	return false
}

func TestNothingActsInARealRenderer(t *testing.T) {
	parts := []string{
		"![a](//evil.example)", "(//evil.example)", "![r]", "[r]: //evil.example", "<script>", "</script>", "<img src=//evil.example>", " onclick=x ", "(javascript:x)",
		"\n", "\n", "\n", "\n\n", "\r", " ", "  ", "    ", "\t", "a", "`", "`", "``", "```", "\n```\n", "~~~", "- ", "1. ", "2. ", "> ", "# ", "|", "\n-|-\n", "\\", "!", "[", "]", "(", ")",
		"<", ">", "<b ", "<div>", "<pre>", "<!--", "-->", "t=", `"`, "'", "http://a.example/", "<think>", "</think>", "---",
	}
	renderers := []goldmark.Markdown{
		goldmark.New(goldmark.WithRendererOptions(unsafe.WithUnsafe())),
		goldmark.New(goldmark.WithRendererOptions(unsafe.WithUnsafe()), goldmark.WithExtensions(extension.GFM)),
	}
	r, dangerous := rand.New(rand.NewPCG(5, 6)), 0
	for i := range *rounds {
		text := ""
		for range 2 + r.IntN(12) {
			text += parts[r.IntN(len(parts))]
		}
		if acts(t, renderers[i%2], text) {
			dangerous++
		}
		got := filtered(text)
		if acts(t, renderers[i%2], got) {
			t.Fatalf("%q became %q", text, got)
		}
		if streamed := filtered(strings.Split(text, "")...); streamed != got {
			t.Fatalf("%q became %q, but %q as a stream", text, got, streamed)
		}
	}
	if dangerous < *rounds/10 {
		t.Errorf("only %d of the texts were dangerous to begin with", dangerous)
	}
}
