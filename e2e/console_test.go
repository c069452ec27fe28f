package e2e

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/services"
)

// tab is a browser without scripts. scripts/browser has the tests that need a real one.
type tab struct {
	t      *testing.T
	origin string
	client *http.Client
	// header goes with every request.
	header http.Header

	// The last page.
	*http.Response
	html string
}

func newTab(t *testing.T, origin string) *tab {
	jar, _ := cookiejar.New(nil)
	return &tab{t: t, origin: origin, client: &http.Client{Jar: jar}, header: http.Header{}}
}

func signedIn(t *testing.T, c api.Client) *tab {
	t.Helper()
	return newTab(t, c.URL).post(http.StatusOK, "signin", "key", c.Key)
}

func (b *tab) load(status int, method, address, body string) *tab {
	b.t.Helper()
	if !strings.HasPrefix(address, "http") {
		address = b.origin + "/console/" + strings.TrimPrefix(address, "/console/")
	}
	request, err := http.NewRequestWithContext(b.t.Context(), method, address, strings.NewReader(body))
	if err != nil {
		b.t.Fatal(err)
	}
	request.Header = b.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := b.client.Do(request)
	if err != nil {
		b.t.Fatal(err)
	}
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	if b.Response, b.html = response, string(html); err != nil || b.StatusCode != status {
		b.t.Fatalf("%s %s: %s, want %d (%v)\n%s", method, address, b.Status, status, err, regexp.MustCompile(`(?s)^.*<main`).ReplaceAllString(b.html, ""))
	}
	return b
}

func (b *tab) get(status int, address string) *tab {
	b.t.Helper()
	return b.load(status, http.MethodGet, address, "")
}

// post sends pairs of names and values, with the last page's token unless they have one.
func (b *tab) post(status int, address string, pairs ...string) *tab {
	b.t.Helper()
	form := url.Values{}
	if token := regexp.MustCompile(`name="csrf" value="(\w+)"`).FindStringSubmatch(b.html); token != nil {
		form.Set("csrf", token[1])
	}
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return b.load(status, http.MethodPost, address, form.Encode())
}

func (b *tab) shows(parts ...string) *tab {
	b.t.Helper()
	contains(b.t, b.html, parts...)
	return b
}

func (b *tab) isAt(address string) {
	b.t.Helper()
	equal(b.t, b.Request.URL.String(), b.origin+"/console/"+address)
}

func TestConsoleKeepsToTheRolesOfTheAPI(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, dashboardTools)
	s := tn.session("u")
	held := s.call("p", "pay", `{"cents": 5}`).held()
	must(t, tn.admin, api.SignCheckpoints, api.None{})
	lake := []string{"records", "record?id=" + held.Record, "session?id=" + s.SessionID, "impact", "integrity", "policy", "inventory", "export", "proof?id=" + held.Record}
	for role, refusedPages := range map[api.Role][]string{
		api.Admin: nil, api.Responder: nil, api.Analyst: {"approvals", "switches"}, api.Approver: append(lake, "switches"),
	} {
		b := signedIn(t, tn.key(string(role), role))
		for _, page := range append(lake, "approvals", "switches") {
			if slices.Contains(refusedPages, page) {
				b.get(http.StatusForbidden, page)
			} else {
				b.get(http.StatusOK, page)
			}
		}
		b.get(http.StatusForbidden, "?tenant=another")
	}
	analyst := signedIn(t, tn.key("analyst", api.Analyst))
	analyst.post(http.StatusForbidden, "approvals", "approval", held.Approval.ID, "decision", "approve")
	analyst.post(http.StatusForbidden, "switches", "scope", "writes", "reason", "no")
	s.call("p", "pay", `{"cents": 5}`).held()

	newTab(t, admin.URL).post(http.StatusForbidden, "signin", "key", tn.platform.Key)
	newTab(t, admin.URL).post(http.StatusUnauthorized, "signin", "key", "wrong").get(http.StatusOK, "records").isAt("signin?next=%2Fconsole%2Frecords")
}

func TestConsoleTakesOnlyItsOwnForms(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	responder := tn.key("on-call", api.Responder)
	b, other := signedIn(t, responder), signedIn(t, responder)
	contains(t, b.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
	contains(t, b.Request.Response.Header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
	flip := []string{"scope", "tenant", "reason", "a drill"}
	b.post(http.StatusForbidden, "switches", append(flip, "csrf", "")...)
	b.html = other.html
	b.post(http.StatusForbidden, "switches", flip...)
	other.header.Set("Sec-Fetch-Site", "same-site")
	other.post(http.StatusForbidden, "switches", flip...)
	b.post(http.StatusBadRequest, "switches", "scope", "tool", "reason", "what was typed").shows("needs a target", `value="what was typed"`)
	tn.session("u").say("hello").allowed()
	b.post(http.StatusOK, "switches", flip...).shows("Confirmed by")
	tn.session("u").say("hello").denied(events.CodeKilled)

	for _, bad := range []string{"?range=soon", "records?from=2030-01-02&to=2030-01-01", "records?from=x", "records?before=x", "records?tool=%ff"} {
		b.get(http.StatusBadRequest, bad).shows("Kill switch on")
	}
	b.get(http.StatusBadRequest, "records?a=%zz")
	for next, want := range map[string]string{"/console/policy?range=7d": "policy?range=7d", "//127.0.0.1:1/console/policy": "policy", `/\x`: "", "/console/../v1/keys": ""} {
		newTab(t, admin.URL).post(http.StatusOK, "signin", "key", responder.Key, "next", next).isAt(want)
	}
}

// consoleReplica runs a console that shares only the bus with the instance.
func consoleReplica(t *testing.T, change func(*config.Config)) string {
	cfg := settings
	cfg.NATSURL = instance.Local.NATSURL
	change(&cfg)
	replica, err := services.Run(t.Context(), cfg, "console")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(replica.Close)
	return replica.URL
}

func TestConsoleSlowsGuessesButNotLinks(t *testing.T) {
	t.Parallel()
	key := newTenant(t, "").key("ann", api.Analyst)
	replica := consoleReplica(t, func(*config.Config) {})
	b := newTab(t, replica).post(http.StatusUnauthorized, "signin", "key", "wrong").post(http.StatusOK, "signin", "key", key.Key)
	eventually(t, "not even the right key is looked at", func() bool {
		var status int
		for _, guess := range []string{"wrong", "wrong", key.Key} {
			response, err := b.client.PostForm(replica+"/console/signin", url.Values{"key": {guess}})
			equal(t, err, nil)
			status = response.StatusCode
			equal(t, response.Body.Close(), nil)
		}
		return status == http.StatusTooManyRequests
	})
	newTab(t, replica).get(http.StatusOK, must(t, key, api.NewSignInLink, api.None{}).Path).isAt("")
}

func TestConsoleSignInSpansReplicasAndEndsWithItsKey(t *testing.T) {
	tn := newTenant(t, "")
	replica := consoleReplica(t, func(*config.Config) {})
	key := must(t, tn.admin, api.CreateKey, api.NewKey{Name: "sam", Role: api.Analyst})
	sam := api.Client{URL: admin.URL, Key: key.Secret}

	b := signedIn(t, sam)
	copied := newTab(t, replica)
	copied.client.Jar.SetCookies(b.Request.URL, b.client.Jar.Cookies(b.Request.URL))
	copied.get(http.StatusOK, "").isAt("")
	b.post(http.StatusOK, "signout")
	copied.get(http.StatusOK, "").isAt("signin")

	link := must(t, sam, api.NewSignInLink, api.None{}).Path
	b.header.Set("Sec-Fetch-Site", "cross-site")
	b.get(http.StatusOK, link).shows("Go on only if that was you").get(http.StatusOK, "").isAt("signin")
	var tries sync.WaitGroup
	var entered atomic.Int32
	for i := range 8 {
		tries.Go(func() {
			if !strings.Contains(get(t, []string{admin.URL, replica}[i%2]+link), "The link was used") {
				entered.Add(1)
			}
		})
	}
	tries.Wait()
	equal(t, entered.Load(), 1)

	unused := must(t, sam, api.NewSignInLink, api.None{}).Path
	copied.get(http.StatusOK, must(t, sam, api.NewSignInLink, api.None{}).Path).isAt("")
	must(t, tn.admin, api.RevokeKey, api.ByID{ID: key.ID})
	copied.get(http.StatusOK, "").isAt("signin")
	copied.get(http.StatusUnauthorized, unused)
}

var signInLink = regexp.MustCompile(`http\S+signin\S+`)

func TestUpPrintsALinkThatSignsIn(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := up(t, dir, nil)
	printed, _ := os.ReadFile(p.log)
	link := signInLink.FindString(string(printed))
	newTab(t, p.URL).get(http.StatusOK, link).shows("All tenants", "No step was judged")
	newTab(t, p.URL).get(http.StatusUnauthorized, link)
	newTab(t, p.URL).get(http.StatusOK, strings.TrimSpace(cli(t, 0, nil, "console", "--data", dir))).isAt("")
}

func TestDemoStaysAndFillsThePages(t *testing.T) {
	t.Parallel()
	cmd := command(t, nil, "demo", "--stay")
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("the demo did not start")
	}
	t.Cleanup(func() {
		if err := errors.Join(cmd.Process.Signal(os.Interrupt), cmd.Wait()); err != nil {
			t.Errorf("after Ctrl-C: %v", err)
		}
	})
	var link string
	for lines := bufio.NewScanner(out); link == "" && lines.Scan(); {
		link = signInLink.FindString(lines.Text())
	}
	origin, _, _ := strings.Cut(link, "/console/")
	b := newTab(t, origin).get(http.StatusOK, link)
	for page, part := range map[string]string{
		"?tenant=shop": "returns-agent", "approvals": "/console/resolve", "impact?source=forum/returns-tips": "send_email",
	} {
		eventually(t, page+" shows "+part, func() bool { return strings.Contains(b.get(http.StatusOK, page).html, part) })
	}
}

func TestConsoleResolvesAnUnknownAction(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "tools: {ship: {effect: write, risk: low}}")
	s, id := tn.session("u"), "a/../\n"+rand.Text()[:4]
	s.call(id, "ship", `{}`).allowed()
	s.result(id, events.Unknown, "")
	b := signedIn(t, tn.key("on-call", api.Responder)).get(http.StatusOK, "approvals")
	form := regexp.MustCompile(`action="(/console/resolve[^"]+)"`).FindStringSubmatch(b.shows("/console/resolve").html)[1]
	b.post(http.StatusOK, strings.ReplaceAll(form, "&amp;", "&"), "status", "succeeded", "reason", "it is on the van").shows("Every action is accounted for")
	equal(t, s.call(id, "ship", `{}`).is(events.Duplicate).Action.State, events.Succeeded)
}

func TestConsoleStopsAToolWithNoLake(t *testing.T) {
	t.Parallel()
	cfg := config.Defaults()
	cfg.NATSURL, cfg.AdminKey, cfg.Listen = bustest.Start(t, bus.Sizing{}).URL(), rand.Text(), "127.0.0.1:0"
	p, err := services.Run(t.Context(), cfg, "control", "toolgate", "console", "gateway")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	tn := newTenantOf(t, api.Client{URL: p.URL, Key: cfg.AdminKey}, dashboardTools)
	b := newTab(t, p.URL).post(http.StatusServiceUnavailable, "signin", "key", tn.key("on-call", api.Responder).Key)
	b.shows("The audit service cannot be reached", "/console/switches").get(http.StatusOK, "approvals")
	b.post(http.StatusOK, "switches", "scope", "tool", "target", "lookup", "reason", "a drill")
	tn.session("u").call("a", "lookup", `{}`).denied(events.CodeKilled)
}
