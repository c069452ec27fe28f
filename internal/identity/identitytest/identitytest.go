// Package identitytest is an OpenID Connect issuer on loopback, for tests.
package identitytest

import (
	"crypto/rand"
	"crypto/rsa"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"github.com/go-json-experiment/json"
)

// Issuer serves its metadata and its key until the test ends.
type Issuer struct {
	URL string

	t   *testing.T
	key *rsa.PrivateKey
	// grants has ID tokens, by their code and challenge.
	grants sync.Map
}

const keyID = "only"

// New starts an issuer with a key of its own.
func New(t *testing.T) *Issuer {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	handler := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: keyID, Algorithm: oidc.RS256}}}
	issuer, mux := &Issuer{t: t, key: key}, http.NewServeMux()
	mux.Handle("/", handler)
	mux.HandleFunc("POST /token", issuer.exchange)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	handler.SetIssuer(server.URL)
	issuer.URL = server.URL
	return issuer
}

// Token signs the claims. Unless they say otherwise, it is this issuer's and good for an hour.
func (i *Issuer) Token(claims map[string]any) string {
	i.t.Helper()
	all := map[string]any{"iss": i.URL, "exp": time.Now().Add(time.Hour).Unix()}
	maps.Copy(all, claims)
	payload, err := json.Marshal(all)
	if err != nil {
		i.t.Fatal(err)
	}
	return oidctest.SignIDToken(i.key, keyID, oidc.RS256, string(payload))
}
