package identity

import (
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/identity/identitytest"
)

func TestVerify(t *testing.T) {
	issuer, other := identitytest.New(t), identitytest.New(t)
	v := New(Config{Issuer: issuer.URL, TenantClaim: "https://shop.example/tenant", RolesClaim: "realm.roles"})
	with := func(changes map[string]any) map[string]any {
		claims := map[string]any{
			"iss": issuer.URL, "sub": "ana", "aud": []string{"mail", "guard"}, "azp": "desk", "scp": []string{"mcp"}, "scope": "a b",
			"https://shop.example/tenant": "shop", "realm": map[string]any{"roles": "not admin"},
		}
		maps.Copy(claims, changes)
		return claims
	}
	good := issuer.Token(with(nil))
	id, err := v.Verify(t.Context(), good, "guard", "")
	if err != nil || id.Subject != "ana" || id.Tenant != "shop" || id.Client != "desk" ||
		!slices.Equal(id.Roles, []string{"not admin"}) || !slices.Equal(id.Scopes, []string{"a", "b", "mcp"}) {
		t.Fatalf("got %+v, %v", id, err)
	}
	for name, c := range map[string]struct {
		token string
		want  error
	}{
		"another's key":    {other.Token(with(nil)), ErrInvalid},
		"another issuer":   {issuer.Token(with(map[string]any{"iss": other.URL})), ErrInvalid},
		"expired":          {issuer.Token(with(map[string]any{"exp": 1})), ErrInvalid},
		"unsigned":         {base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(good, ".")[1] + ".", ErrInvalid},
		"another audience": {issuer.Token(with(map[string]any{"aud": "mail"})), ErrAudience},
		"empty audience":   {issuer.Token(with(map[string]any{"aud": ""})), ErrAudience},
		"no subject":       {issuer.Token(with(map[string]any{"sub": ""})), ErrNoTenant},
		"no tenant":        {issuer.Token(with(map[string]any{"https://shop.example/tenant": 7})), ErrNoTenant},
	} {
		if _, err := v.Verify(t.Context(), c.token, "guard", ""); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestIssuerThatIsDownRefusesAll(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	if _, err := New(Config{Issuer: down.URL}).Verify(t.Context(), "a.b.c", "guard"); !errors.Is(err, ErrUnavailable) {
		t.Fatalf("got %v", err)
	}
}
