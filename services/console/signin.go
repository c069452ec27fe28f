package console

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
)

// cookie names one after the instance, because browsers share cookies between
// the ports of a host. A life below zero removes it.
func (v *visit) cookie(purpose, value string, life time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: "interlock_" + v.key.Short("cookie", purpose), Value: value, Path: root, MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.r.TLS != nil || strings.HasPrefix(v.Config.PublicURL, "https:") || v.r.Header.Get("X-Forwarded-Proto") == "https",
	}
}

func (v *visit) cookieValue(purpose string) string {
	cookie, err := v.r.Cookie(v.cookie(purpose, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

const signInCookie = "sign-in"

// recognise finds out who is signed in.
func (v *visit) recognise() (err error) {
	if v.token = v.cookieValue(signInCookie); v.token == "" {
		return errSignedOut
	}
	v.Who, _, err = v.find(v.r.Context(), asCookie, v.token)
	return err
}

// toSignIn sends the browser to sign in, and from there back.
func (v *visit) toSignIn() error {
	if v.posted() {
		return v.redirect(root + "signin?lost=1")
	}
	if v.r.RequestURI == root {
		return v.redirect(root + "signin")
	}
	return v.redirect(root + "signin?next=" + url.QueryEscape(v.r.RequestURI))
}

// enter signs a person in, and goes on to next if that is a page of the console.
func (v *visit) enter(p person, next string) error {
	token, err := v.issue(v.r.Context(), asCookie, p)
	if err != nil {
		return err
	}
	http.SetCookie(v.w, v.cookie(signInCookie, token, time.Until(p.Expires)))
	to, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(path.Clean(to.Path)+"/", root) {
		return v.redirect(root)
	}
	return v.redirect((&url.URL{Path: to.Path, RawQuery: to.RawQuery}).String())
}

type signInForm struct {
	Issuer bool
	// Code is that of a link which is still to be confirmed.
	Code string
}

// refuseSignIn shows the form, with the reason if there is one.
func (v *visit) refuseSignIn(why error) error {
	v.Failure = why
	rendering{file: "signin", Title: "Sign in", Page: signInForm{Issuer: v.issuer != nil}}.write(v)
	return nil
}

func showSignIn(v *visit) error {
	code := v.Form("code")
	if code == "" {
		return v.refuseSignIn(nil)
	}
	// Another site must not sign a visitor in as someone else, so its link takes a click.
	if site := v.r.Header.Get("Sec-Fetch-Site"); v.r.Method == http.MethodHead || site != "" && site != "none" {
		rendering{file: "signin", Title: "Sign in", Page: signInForm{Code: code}}.write(v)
		return nil
	}
	return signInByLink(v)
}

func signInByLink(v *visit) error {
	p, err := v.spend(v.r.Context(), asLink, v.Form("code"))
	if errors.Is(err, errSignedOut) {
		return v.refuseSignIn(api.Errorf(http.StatusUnauthorized, "the link was used or has expired; the command interlock console prints a new one"))
	} else if err != nil {
		return err
	}
	return v.enter(holderOf(p.Caller, keyLife), v.Form("next"))
}

func signInByForm(v *visit) error {
	if v.Form("code") != "" {
		return signInByLink(v)
	}
	// A link is not held up, so that a guesser behind the same proxy locks nobody out.
	guesses := v.guesses.of(v.r.RemoteAddr)
	if guesses.Tokens() < 1 {
		return v.refuseSignIn(api.Errorf(http.StatusTooManyRequests, "too many wrong keys came from this address; wait a minute, or use a link from the command interlock console"))
	}
	state, err := v.View.Current(v.r.Context(), 0)
	if err != nil {
		return err
	}
	key, ok := state.Authenticate(strings.TrimSpace(v.r.PostForm.Get("key")))
	switch {
	case !ok:
		guesses.Reserve() // guesses that raced run up a debt
		return v.refuseSignIn(api.Errorf(http.StatusUnauthorized, "the key is unknown or revoked"))
	case !api.NewSignInLink.Permits(key):
		return v.refuseSignIn(api.Errorf(http.StatusForbidden, "a key with the role %s is for programs; sign in as an analyst, approver, responder or admin", key.Role))
	}
	return v.enter(holderOf(key, keyLife), v.Form("next"))
}

func signOut(v *visit) error {
	if _, err := v.spend(v.r.Context(), asCookie, v.token); err != nil && !errors.Is(err, errSignedOut) {
		return err
	}
	http.SetCookie(v.w, v.cookie(signInCookie, "", -time.Second))
	return v.redirect(root + "signin")
}

func (c *console) newLink(ctx context.Context, key api.Caller, _ api.None) (api.SignInLink, error) {
	p := holderOf(key, linkLife)
	code, err := c.issue(ctx, asLink, p)
	return api.SignInLink{Path: root + "signin?code=" + code, ExpiresAt: p.Expires.UTC()}, err
}
