package mcpdial

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/auth/extauth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/outcall"
	"github.com/interlock-guard/interlock/internal/policy"
)

// Note is told where the gateway went, or was not let go, for its token. It may be nil.
type Note func(context.Context, []egress.Visit) error

// Remote connects to a server with the operator's credentials; it never sees a
// caller's. Only the addresses in the policy may be private, not those that the
// server or its metadata point at.
func Remote(ctx context.Context, pool *egress.Pool, server *policy.Server, note Note) (*mcpguard.Upstream, error) {
	client := pool.Client(egress.Rules{Trusted: []string{server.URL}, MaxBytes: mcpguard.MaxAnswer, Timeout: egress.Unlimited})
	// The SDK's token would go along to wherever a redirect leads.
	client.CheckRedirect, client.Transport = egress.Stay, mcpguard.Verbatim{RoundTripper: client.Transport}
	transport := &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client}
	var err error
	switch {
	case server.Bearer != "":
		var token string
		token, err = outcall.Secret(server.Bearer)
		transport.OAuthHandler = fixedToken(token)
	case server.OAuth != nil:
		transport.OAuthHandler, err = clientCredentials(ctx, pool, server, note)
	}
	if err != nil {
		return nil, err
	}
	return mcpguard.Connect(ctx, transport)
}

var errTokenRefused = errors.New("the server refused the bearer token")

type fixedToken string

func (t fixedToken) TokenSource(context.Context) (oauth2.TokenSource, error) {
	return oauth2.StaticTokenSource(&oauth2.Token{AccessToken: string(t)}), nil
}

func (fixedToken) Authorize(_ context.Context, _ *http.Request, refusal *http.Response) error {
	_ = refusal.Body.Close()
	return errTokenRefused
}

func clientCredentials(ctx context.Context, pool *egress.Pool, server *policy.Server, note Note) (auth.OAuthHandler, error) {
	secret, err := outcall.Secret(server.OAuth.Secret)
	if err != nil {
		return nil, err
	}
	handler, err := extauth.NewClientCredentialsHandler(&extauth.ClientCredentialsHandlerConfig{
		Credentials: &oauthex.ClientCredentials{
			Issuer: server.OAuth.Issuer, ClientID: server.OAuth.ClientID, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: secret},
		},
		HTTPClient: pool.Client(egress.Rules{Trusted: []string{server.URL, server.OAuth.Issuer}}),
	})
	return &ownToken{life: ctx, note: note, handler: handler}, err
}

// ownToken makes the SDK's handler safe for concurrent calls, and lets its token
// be renewed after the request that first needed it has ended.
type ownToken struct {
	life    context.Context
	note    Note
	mu      sync.Mutex
	handler auth.OAuthHandler
}

func (t *ownToken) TokenSource(ctx context.Context) (oauth2.TokenSource, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.handler.TokenSource(ctx)
}

func (t *ownToken) Authorize(_ context.Context, request *http.Request, refusal *http.Response) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	watched, log := egress.Watch(t.life)
	err := t.handler.Authorize(watched, request, refusal)
	if t.note != nil {
		err = errors.Join(err, t.note(t.life, log.Visits()))
	}
	return err
}
