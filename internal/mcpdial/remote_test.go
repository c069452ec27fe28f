package mcpdial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/policy"
)

// pointers are the addresses that a server and its issuer give out. Left empty,
// each is the honest one.
type pointers struct{ metadata, redirect, issuer, tokens string }

// signIn connects to a server that wants a token. The stub network resolves every
// name to a private address, and dials nothing but the test's own server.
func signIn(t *testing.T, p pointers) (strays []string, visits []egress.Visit, tokensGiven int, err error) {
	t.Setenv("INTERLOCK_SECRET_SHOP", "client secret")
	var mu sync.Mutex
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	defer server.Config.Close()
	or := func(given, path string) string {
		if given == "" {
			return server.URL + path
		}
		return given
	}
	answer := func(w http.ResponseWriter, format string, args ...any) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, format, args...)
	}
	tools := mcp.NewServer(&mcp.Implementation{Name: "shop"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return tools }, &mcp.StreamableHTTPOptions{Stateless: true})
	mux.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer granted" {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", or(p.metadata, "/metadata")))
		w.WriteHeader(http.StatusUnauthorized)
	})
	mux.HandleFunc("/metadata", func(w http.ResponseWriter, r *http.Request) {
		if p.redirect != "" {
			http.Redirect(w, r, p.redirect, http.StatusFound)
			return
		}
		answer(w, `{"resource":%q,"authorization_servers":[%q]}`, server.URL+"/mcp", or(p.issuer, "/issuer"))
	})
	mux.HandleFunc("/.well-known/oauth-authorization-server/issuer", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, `{"issuer":"%s/issuer","authorization_endpoint":"%[1]s/ask","token_endpoint":%q,"code_challenge_methods_supported":["S256"]}`, server.URL, or(p.tokens, "/tokens"))
	})
	mux.HandleFunc("/tokens", func(w http.ResponseWriter, _ *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		tokensGiven++
		answer(w, `{"access_token":"granted","token_type":"bearer","expires_in":3600}`)
	})
	pool := egress.NewPool(egress.Network{
		Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if address, err := netip.ParseAddr(host); err == nil {
				return []netip.Addr{address}, nil
			}
			return []netip.Addr{netip.MustParseAddr("10.0.0.7")}, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == server.Listener.Addr().String() {
				return new(net.Dialer).DialContext(ctx, network, address)
			}
			mu.Lock()
			defer mu.Unlock()
			strays = append(strays, address)
			return nil, errors.New("the stub dials nothing else")
		},
	})
	shop := &policy.Server{Endpoint: policy.Endpoint{URL: server.URL + "/mcp"}, OAuth: &policy.OAuth{Issuer: server.URL + "/issuer", ClientID: "gateway", Secret: "SHOP"}}
	upstream, err := Remote(t.Context(), pool, shop, func(_ context.Context, more []egress.Visit) error {
		visits = append(visits, more...)
		return nil
	})
	if err == nil {
		_ = upstream.Close()
	}
	return strays, visits, tokensGiven, err
}

func TestGatewayGetsATokenOfItsOwn(t *testing.T) {
	if strays, visits, tokens, err := signIn(t, pointers{}); err != nil || tokens != 1 || len(visits) != 3 || strays != nil {
		t.Fatalf("%d tokens, visits %v, strays %v: %v", tokens, visits, strays, err)
	}
}

// A11.
func TestOAuthMetadataCannotPointInward(t *testing.T) {
	for _, inner := range []string{"https://intranet.example/x", "http://127.0.0.1:1/x", "https://169.254.169.254/x", "https://[fd00::1]/x"} {
		for _, p := range []pointers{{metadata: inner}, {redirect: inner}, {issuer: inner}, {tokens: inner}} {
			strays, visits, tokens, err := signIn(t, p)
			if err == nil || tokens > 0 || strays != nil {
				t.Errorf("%+v: %d tokens, dialled %v: %v", p, tokens, strays, err)
			}
			// The SDK refuses some literal addresses before it asks for them.
			if strings.Contains(inner, "intranet") && !slices.ContainsFunc(visits, func(v egress.Visit) bool { return v.Result == egress.Refused }) {
				t.Errorf("%+v: no refusal is on record in %v", p, visits)
			}
		}
	}
}
