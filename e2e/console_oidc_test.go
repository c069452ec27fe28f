package e2e

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/identity/identitytest"
)

func TestConsoleSignsInByOIDC(t *testing.T) {
	tn, issuer := newTenant(t, dashboardTools), identitytest.New(t)
	const public = "http://console.example"
	origin := consoleReplica(t, func(cfg *config.Config) {
		cfg.PublicURL, cfg.OIDC.Issuer, cfg.OIDC.ClientID = public, issuer.URL, "console"
	})
	// leave goes as far as the issuer, and returns the way back for a person with these claims.
	leave := func(b *tab, claims map[string]any) string {
		b.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		to, err := b.get(http.StatusSeeOther, "oidc?next="+url.QueryEscape("/console/approvals")).Location()
		if b.client.CheckRedirect = nil; err != nil {
			t.Fatal(err)
		}
		return strings.Replace(issuer.Authorize(to, claims), public, origin, 1)
	}
	person := func(subject string, more map[string]any) map[string]any {
		claims := map[string]any{"sub": subject, "tenant": tn.name, "roles": []string{"interlock:analyst", "interlock:approver"}}
		maps.Copy(claims, more)
		return claims
	}
	s := tn.session("ann")
	held := s.call("p", "pay", `{"cents": 5}`).held()

	ann := newTab(t, origin)
	ann.get(http.StatusOK, leave(ann, person("ann", nil))).isAt("approvals")
	ann.post(http.StatusForbidden, "approvals", "approval", held.Approval.ID, "decision", "approve").shows("their own request")
	ann.get(http.StatusOK, "records").get(http.StatusForbidden, "switches")

	fin := newTab(t, origin)
	fin.get(http.StatusOK, leave(fin, person("f1", map[string]any{"email": "desk@shop.example", "email_verified": true})))
	fin.post(http.StatusOK, "approvals", "approval", held.Approval.ID, "decision", "approve")
	s.call("p", "pay", `{"cents": 5}`).allowed()
	equalList(t, tn.lake("approver", "decision = 'allow'"), "desk@shop.example")

	for _, refusal := range []struct {
		status int
		claims map[string]any
	}{
		{http.StatusForbidden, map[string]any{"roles": []string{"admin", "interlock:platform"}}},
		{http.StatusForbidden, map[string]any{"tenant": "(instance)"}},
		{http.StatusUnauthorized, map[string]any{"tenant": ""}},
		{http.StatusUnauthorized, map[string]any{"aud": "another"}},
		{http.StatusUnauthorized, map[string]any{"nonce": "another"}},
		{http.StatusUnauthorized, map[string]any{"exp": 1}},
	} {
		b := newTab(t, origin)
		b.get(refusal.status, leave(b, person("eve", refusal.claims))).get(http.StatusOK, "").isAt("signin")
	}
	// One browser's way back does nothing in another, even one that has set out too.
	b := newTab(t, origin)
	leave(b, nil)
	b.get(http.StatusUnauthorized, leave(newTab(t, origin), person("eve", nil)))
}
