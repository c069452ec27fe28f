// Package console serves the pages of analysts, approvers and responders. It
// knows who is signed in and how things look. All else it asks of the routes in
// package api, over the bus and under their rules, as the gateway does.
package console

import (
	"context"
	"net/http"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/node"
	"github.com/interlock-guard/interlock/internal/vault"
)

// root begins every path of the console.
const root = "/console/"

// contentPolicy lets a page load and send nothing but to the console itself,
// run no inline script or style, and be framed by nobody.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// maxForm bounds the body of a request.
const maxForm = 64 << 10

type console struct {
	*node.Node
	// key is the same on every replica.
	key     vault.Key
	sealer  *vault.Sealer
	origins *http.CrossOriginProtection
	guesses *guesses
	// issuer is nil where only keys sign in.
	issuer *issuer
}

// Start adds the console to the node's HTTP server.
func Start(_ context.Context, n *node.Node) error {
	c := &console{Node: n, key: n.Vault.Root.Derive("console"), origins: http.NewCrossOriginProtection(), guesses: newGuesses(), issuer: newIssuer(n.Config)}
	c.sealer = vault.NewSealer(c.key.Derive("seal"))
	n.HTTP.Handle("GET /{$}", http.RedirectHandler(root, http.StatusSeeOther))
	n.HTTP.Handle(root, c.guard(http.StripPrefix("/console", c.routes())))
	return api.NewSignInLink.Serve(n.Routes, c.newLink)
}

func (c *console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{version}/{name...}", serveAsset)
	for pattern, serve := range map[string]func(*visit) error{
		"GET /signin":        showSignIn,
		"POST /signin":       signInByForm,
		"GET /oidc":          leaveForIssuer,
		"GET /oidc/callback": returnFromIssuer,
	} {
		mux.Handle(pattern, c.public(serve))
	}
	for pattern, serve := range map[string]func(*visit) error{
		"GET /{$}":       home,
		"GET /records":   recordsPage.show,
		"GET /record":    recordPage.show,
		"GET /session":   sessionPage.show,
		"GET /impact":    impactPage.show,
		"GET /approvals": approvalsPage.show,
		"GET /switches":  switchesPage.show,
		"GET /integrity": integrityPage.show,
		"GET /policy":    policyPage.show,
		"GET /inventory": inventoryPage.show,
		"GET /export":    export,
		"GET /proof":     proof,
		"GET /banner":    banner,

		// These two show a page, but put the question on record.
		"POST /session": sessionPage.show,
		"POST /impact":  impactPage.show,

		"POST /record":        recordPage.after(review),
		"POST /approvals":     approvalsPage.after(answer),
		"POST /resolve":       approvalsPage.after(resolve),
		"POST /switches":      switchesPage.after(flip),
		"POST /switches/lift": switchesPage.after(lift),
		"POST /inventory":     inventoryPage.after(pin),
		"POST /verify":        verify,
		"POST /signout":       signOut,

		"/": func(*visit) error { return api.Errorf(http.StatusNotFound, "the console has no such page") },
	} {
		mux.Handle(pattern, c.private(serve))
	}
	return mux
}

// guard holds for every request, signed in or not.
func (c *console) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("Cache-Control", "no-store")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		switch {
		case c.Config.Blocks(r.RemoteAddr):
			http.Error(w, "This address is blocked.", http.StatusForbidden)
		case c.origins.Check(r) != nil:
			http.Error(w, "The console takes no form from another site.", http.StatusForbidden)
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxForm)
			next.ServeHTTP(w, r)
		}
	})
}
