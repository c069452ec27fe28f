package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/identity"
	"github.com/interlock-guard/interlock/internal/record"
	"github.com/interlock-guard/interlock/internal/vault"
)

// rolePrefix begins the issuer's name for a role here. The same claim has the
// roles of an agent's users, and their "admin" must not be ours.
const rolePrefix = "interlock:"

const (
	attemptCookie = "attempt"
	attemptLife   = 10 * time.Minute
)

// issuer signs people in by OpenID Connect's code flow, with PKCE.
type issuer struct {
	tokens *identity.Verifier
	client oauth2.Config
}

func newIssuer(cfg config.Config) *issuer {
	o := cfg.OIDC
	if o.Issuer == "" || o.ClientID == "" {
		return nil
	}
	return &issuer{
		tokens: identity.New(identity.Config{Issuer: o.Issuer, Tenant: o.Tenant, TenantClaim: o.TenantClaim, RolesClaim: o.RolesClaim}),
		client: oauth2.Config{
			ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
			RedirectURL: strings.TrimSuffix(cfg.PublicURL, "/") + root + "oidc/callback",
		},
	}
}

func (i *issuer) flow(ctx context.Context) (*oauth2.Config, error) {
	if i == nil {
		return nil, api.Errorf(http.StatusNotFound, "single sign-on is not set up: it takes INTERLOCK_OIDC_ISSUER and INTERLOCK_OIDC_CLIENT_ID")
	}
	provider, err := i.tokens.Provider(ctx)
	if err != nil {
		return nil, api.Errorf(http.StatusServiceUnavailable, "%v; a key still signs in", err)
	}
	flow := i.client
	flow.Endpoint = provider.Endpoint()
	return &flow, nil
}

// attempt is a sign-in under way. Its browser keeps it, sealed under the state.
type attempt struct {
	Nonce, Verifier, Next string
	Expires               time.Time
}

func leaveForIssuer(v *visit) error {
	flow, err := v.issuer.flow(v.r.Context())
	if err != nil {
		return v.refuseSignIn(err)
	}
	a := attempt{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Expires: time.Now().Add(attemptLife)}
	if next := v.Form("next"); len(next) < 2000 { // or it would not fit a cookie
		a.Next = next
	}
	state := rand.Text()
	sealed, err := sealText(v.sealer, attemptCookie+state, &a)
	if err != nil {
		return err
	}
	http.SetCookie(v.w, v.cookie(attemptCookie, sealed, attemptLife))
	return v.redirect(flow.AuthCodeURL(state, oidc.Nonce(a.Nonce), oauth2.S256ChallengeOption(a.Verifier)))
}

func returnFromIssuer(v *visit) error {
	a, err := openText[attempt](v.sealer, attemptCookie+v.Form("state"), v.cookieValue(attemptCookie))
	if err != nil || time.Now().After(a.Expires) {
		return v.refuseSignIn(api.Errorf(http.StatusUnauthorized, "this sign-in took too long, or did not begin in this browser; try again"))
	}
	http.SetCookie(v.w, v.cookie(attemptCookie, "", -time.Second))
	id, err := v.issuer.identify(v.r.Context(), v.Form("code"), a)
	if err != nil {
		return v.refuseSignIn(err)
	}
	p := person{FromIssuer: true, Expires: time.Now().Add(issuerLife), Caller: api.Caller{
		KeyID: id.KeyID(v.Vault.Root), Name: cmp.Or(id.Email, id.Subject), Tenant: id.Tenant, User: id.Subject,
	}}
	for _, role := range api.Roles {
		if slices.Contains(id.Roles, rolePrefix+string(role)) && api.NewSignInLink.Permits(api.Caller{Role: role}) {
			p.Roles = append(p.Roles, role)
		}
	}
	if len(p.Roles) == 0 || p.Tenant == record.Instance {
		return v.refuseSignIn(api.Errorf(http.StatusForbidden, "your account has no role here; ask for %sanalyst, %[1]sapprover, %[1]sresponder or %[1]sadmin", rolePrefix))
	}
	return v.enter(p, a.Next)
}

// identify trades a code for what the issuer says of the person.
func (i *issuer) identify(ctx context.Context, code string, a attempt) (identity.Identity, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	flow, err := i.flow(ctx)
	if err != nil {
		return identity.Identity{}, err
	}
	tokens, err := flow.Exchange(ctx, code, oauth2.VerifierOption(a.Verifier))
	if err != nil {
		// Its words could quote the code.
		return identity.Identity{}, api.Errorf(http.StatusUnauthorized, "the issuer did not confirm the sign-in; try again, or have the client's id and secret checked")
	}
	raw, _ := tokens.Extra("id_token").(string)
	id, err := i.tokens.Verify(ctx, raw, flow.ClientID)
	if err == nil && id.Nonce != a.Nonce {
		err = errors.New("the token is from another sign-in")
	}
	if err != nil {
		return id, api.Errorf(http.StatusUnauthorized, "%v", err)
	}
	return id, nil
}

// sealText seals a value for a cookie or an address.
func sealText[T any](s *vault.Sealer, binding string, value *T) (string, error) {
	sealed, err := vault.SealJSON(s, binding, value)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

func openText[T any](s *vault.Sealer, binding, text string) (T, error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(text) // what is cut short does not open
	return vault.OpenJSON[T](s, binding, sealed)
}
