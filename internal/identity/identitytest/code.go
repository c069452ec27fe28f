package identitytest

import (
	"crypto/rand"
	"io"
	"maps"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
)

// Authorize stands in for the issuer's sign-in page. It takes the address that
// a client sent the browser to, and returns the one that leads back.
func (i *Issuer) Authorize(request *url.URL, claims map[string]any) string {
	i.t.Helper()
	asked, code := request.Query(), rand.Text()
	all := map[string]any{"aud": asked.Get("client_id"), "nonce": asked.Get("nonce")}
	maps.Copy(all, claims)
	i.grants.Store([2]string{code, asked.Get("code_challenge")}, i.Token(all))
	return asked.Get("redirect_uri") + "?" + url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}

// exchange gives a code's token once, to whoever has its PKCE verifier.
func (i *Issuer) exchange(w http.ResponseWriter, r *http.Request) {
	token, ok := i.grants.LoadAndDelete([2]string{r.FormValue("code"), oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier"))})
	if !ok {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": "`+token.(string)+`"}`)
}
