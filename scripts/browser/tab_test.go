package browser

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/interlock-guard/interlock/internal/api"
)

// tab has cookies of its own. A script's error or a breach of the content
// security policy fails its test.
type tab struct {
	t   *testing.T
	ctx context.Context
}

// signIn types a new key of the role into the form.
func (tn *tenant) signIn(role api.Role) *tab {
	tn.t.Helper()
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	ctx, cancel := context.WithTimeout(ctx, 4*time.Minute)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == chromedp.ConsoleException || m.Type == "error" && m.Source != "network" {
				tn.t.Errorf("the browser says: %s", m.Text)
			}
		}
	}()
	tn.t.Cleanup(func() {
		closeTab()
		cancel()
		<-read
	})
	b := &tab{tn.t, ctx}
	b.do(chromedp.EmulateViewport(1280, 900))
	b.open("")
	b.fill("[name=key]", tn.key(role))
	b.navigate(chromedp.KeyEvent("\r"))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// navigate does what leads to another page, and returns its status.
func (b *tab) navigate(step chromedp.Action[chromedp.Void]) int {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, step)
	if err != nil {
		b.t.Fatal(err)
	}
	return int(response.Status)
}

func (b *tab) open(page string) int {
	b.t.Helper()
	return b.navigate(chromedp.Navigate(admin.URL + "/console/" + page))
}

func (b *tab) click(selector string) chromedp.Action[chromedp.Void] {
	b.t.Helper()
	b.holds(has(selector)) // or it would wait for one
	return chromedp.Click(chromedp.CSS(selector))
}

func (b *tab) follow(selector string) {
	b.t.Helper()
	b.navigate(b.click(selector))
}

func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func has(selector string) string { return fmt.Sprintf("!!document.querySelector(%q)", selector) }

func evaluate[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// text is what a person sees of the elements that match.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.innerText).join("\n")`, selector))
}

func (b *tab) shows(selector string, parts ...string) {
	b.t.Helper()
	text := b.text(selector)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			b.t.Fatalf("%s lacks %q:\n%s\n\nThe page has:\n%s", selector, part, text, b.text("main"))
		}
	}
}

func (b *tab) holds(expression string) {
	b.t.Helper()
	if !evaluate[bool](b, expression) {
		b.t.Fatalf("%s does not hold at %s:\n%s", expression, evaluate[string](b, "location.href"), b.text("main"))
	}
}

// awaits waits for what the page's own scripts bring.
func (b *tab) awaits(selector, part string) {
	b.t.Helper()
	for !strings.Contains(b.text(selector), part) { // until the tab's time is up
		time.Sleep(100 * time.Millisecond)
	}
}
