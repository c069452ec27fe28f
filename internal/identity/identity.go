// Package identity verifies the tokens of an OpenID Connect issuer: signature,
// issuer, expiry and audience.
package identity

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/interlock-guard/interlock/internal/vault"
)

// The reasons to refuse a token. None quotes it.
var (
	ErrUnavailable = errors.New("the token's issuer cannot be reached")
	ErrInvalid     = errors.New("the token is malformed, expired, or not signed by the issuer")
	ErrAudience    = errors.New("the token is meant for another audience")
	ErrNoTenant    = errors.New("the token names no subject or no tenant")
)

// Config says whom to believe, and how to read their tokens.
type Config struct {
	Issuer string
	// Tenant is everyone's, if set; else TenantClaim names the claim that has it.
	Tenant, TenantClaim string
	// RolesClaim may be a dotted path, such as realm_access.roles.
	RolesClaim string
}

// Identity is what a valid token says.
type Identity struct {
	Issuer  string
	Subject string
	Tenant  string
	// Email is set if the issuer has verified one.
	Email string
	// Client is the application that the token was given to.
	Client string
	Roles  []string
	Scopes []string
	// Nonce is that of an ID token, for a sign-in to check.
	Nonce     string
	ExpiresAt time.Time
}

// KeyID stands where a key's id would. A new token is the same caller.
func (id Identity) KeyID(root vault.Key) string {
	return "oidc_" + root.Tenant(id.Tenant).Short("subject", id.Issuer, id.Subject)
}

// Verifier checks tokens. It asks the issuer nothing before the first one, so a
// start does not depend on it.
type Verifier struct {
	config Config
	client *http.Client

	mu       sync.Mutex
	provider *oidc.Provider
	failedAt time.Time
}

// retryAfter keeps callers from queueing up behind an issuer that is down.
const retryAfter = 2 * time.Second

// New makes a verifier. The issuer is the operator's own, and may be private.
func New(config Config) *Verifier {
	return &Verifier{config: config, client: &http.Client{Timeout: 5 * time.Second}}
}

// Provider gives the issuer's endpoints, as a sign-in needs them.
func (v *Verifier) Provider(ctx context.Context) (*oidc.Provider, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.provider == nil && time.Since(v.failedAt) > retryAfter {
		v.provider, _ = oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), v.client), v.config.Issuer)
		v.failedAt = time.Now()
	}
	if v.provider == nil {
		return nil, ErrUnavailable
	}
	return v.provider, nil
}

// Verify reads a token that is meant for one of the audiences.
func (v *Verifier) Verify(ctx context.Context, raw string, audiences ...string) (Identity, error) {
	provider, err := v.Provider(ctx)
	if err != nil {
		return Identity{}, err
	}
	// The library takes one audience only, so that check is below.
	token, err := provider.Verifier(&oidc.Config{SkipClientIDCheck: true}).Verify(ctx, raw)
	var claims map[string]any
	if err != nil || token.Claims(&claims) != nil {
		return Identity{}, ErrInvalid
	}
	if !slices.ContainsFunc(token.Audience, func(a string) bool { return a != "" && slices.Contains(audiences, a) }) {
		return Identity{}, ErrAudience
	}
	id := Identity{
		Issuer: v.config.Issuer, Subject: token.Subject, Tenant: v.config.Tenant, Nonce: token.Nonce, ExpiresAt: token.Expiry,
		Roles: list(claim(claims, v.config.RolesClaim)), Scopes: append(words(claims["scope"]), words(claims["scp"])...),
	}
	if id.Tenant == "" {
		id.Tenant, _ = claim(claims, v.config.TenantClaim).(string)
	}
	if id.Client, _ = claims["client_id"].(string); id.Client == "" {
		id.Client, _ = claims["azp"].(string)
	}
	if claims["email_verified"] == true {
		id.Email, _ = claims["email"].(string)
	}
	if id.Subject == "" || id.Tenant == "" {
		return Identity{}, ErrNoTenant
	}
	return id, nil
}

// claim tries the whole name first, since a name may be an address with dots.
func claim(claims map[string]any, name string) any {
	if value, ok := claims[name]; ok {
		return value
	}
	outer, inner, _ := strings.Cut(name, ".")
	if nested, ok := claims[outer].(map[string]any); ok {
		return claim(nested, inner)
	}
	return nil
}

// list takes a lone string whole: "not admin" is not the role admin.
func list(value any) []string {
	values, ok := value.([]any)
	if !ok {
		values = []any{value}
	}
	var names []string
	for _, v := range values {
		if name, ok := v.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

func words(value any) []string { return strings.Fields(strings.Join(list(value), " ")) }
