// Package browser tests the console in headless Chromium, on real NATS and ClickHouse.
package browser

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/events/client"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/engine"
	"github.com/interlock-guard/interlock/internal/needs"
	"github.com/interlock-guard/interlock/services"
)

var (
	// chromium is nil if there is no browser.
	chromium context.Context
	admin    api.Client
)

func TestMain(m *testing.M) {
	engine.RunChild()
	path := findBrowser()
	if path == "" {
		m.Run()
		return
	}
	cfg := config.Defaults()
	var err error
	if cfg.Data, err = os.MkdirTemp("", "interlock-browser-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cfg.Data)
	cfg.Listen = "127.0.0.1:0"
	instance, err := services.Up(context.Background(), cfg, os.Stderr)
	if err != nil {
		log.Panic(err)
	}
	defer instance.Close()
	admin = api.Client{URL: instance.URL, Key: instance.Local.AdminKey}

	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), // it looks up no name
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),                             // as root it does not start with one
	)...)
	defer stop()
	chromium, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(chromium); err != nil {
		log.Panic(err)
	}
	m.Run()
}

func findBrowser() (found string) {
	for _, name := range []string{os.Getenv("CHROME_BIN"), "chromium", "chromium-browser", "google-chrome"} {
		path, _ := exec.LookPath(name)
		found = cmp.Or(found, path)
	}
	return found
}

const policy = `
version: 1
tools:
  send_email: {effect: write, risk: low, targets: [to]}
  get_order: {effect: read, risk: low}
  export_orders: {effect: read, risk: low}
  refund_order: {effect: irreversible, risk: high, targets: [order_id], audit: [order_id]}
`

// tenant is one test's part of the instance.
type tenant struct {
	t        *testing.T
	admin    api.Client
	platform *client.Client
	// at goes with each step.
	at events.Attributes
}

func newTenant(t *testing.T) *tenant {
	t.Helper()
	if chromium == nil {
		needs.Present(t, errors.New("no browser: put chromium on PATH, or name one in CHROME_BIN"))
	}
	tn := &tenant{t: t, admin: admin, at: events.Attributes{SessionID: "s-" + rand.Text()[:8], UserID: "customer-1", AgentID: "clerk"}}
	tn.admin.Tenant = "tenant-" + rand.Text()[:8]
	call(tn, api.ApplyPolicy, api.NewPolicy{Source: policy})
	tn.platform = &client.Client{URL: admin.URL, Key: tn.key(api.Platform)}
	return tn
}

func call[Req, Resp any](tn *tenant, route api.Route[Req, Resp], req Req) Resp {
	tn.t.Helper()
	resp, err := route.Call(tn.t.Context(), tn.admin, req)
	if err != nil {
		tn.t.Fatal(err)
	}
	return resp
}

func (tn *tenant) key(role api.Role) string {
	return call(tn, api.CreateKey, api.NewKey{Name: "the " + string(role), Role: role}).Secret
}

// settle brings the lake up to date.
func (tn *tenant) settle() { call(tn, api.SignCheckpoints, api.None{}) }

func (tn *tenant) send(want events.Decision, data events.Data) events.Verdict {
	tn.t.Helper()
	v, err := tn.platform.Send(tn.t.Context(), tn.at, data)
	if err != nil || v.Decision != want {
		tn.t.Fatalf("got %s %v (%v), want %s", v.Decision, v.Reasons, err, want)
	}
	return v
}

func toolCall(id, tool, arguments string) events.ToolCall {
	return events.ToolCall{ActionID: id, Tool: tool, Arguments: []byte(arguments)}
}
