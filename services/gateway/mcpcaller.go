package gateway

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/identity"
	"github.com/interlock-guard/interlock/internal/record"
)

const (
	metadataPath = "/.well-known/oauth-protected-resource"
	// useScope opens the MCP gateway to a token.
	useScope = "mcp"
	// confirmScope says that the client keeps its token from the model, and puts
	// our questions to its user.
	confirmScope = "mcp:confirm"
)

// mcpCaller holds an agent key, or a user's token.
type mcpCaller struct {
	api.Caller
	// confirms means that its answer to a question is its user's.
	confirms bool
}

var errNoAgent = api.Errorf(http.StatusForbidden, "MCP needs an agent key: interlock key create --name NAME --role agent --tenant TENANT")

func (m *mcpEdge) authenticate(w http.ResponseWriter, r *http.Request) (mcpCaller, error) {
	caller, err := m.door.authenticate(r)
	switch {
	case err == nil && caller.Role != api.Agent:
		return mcpCaller{}, errNoAgent
	case api.StatusOf(err) != http.StatusUnauthorized || m.tokens == nil:
		return mcpCaller{Caller: caller}, err
	}
	challenge := func(failure string, err error) (mcpCaller, error) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer %sresource_metadata=%q, scope=%q", failure, m.publicURL(metadataPath, r), useScope))
		return mcpCaller{}, err
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") || strings.Count(token, ".") != 2 {
		return challenge("", err)
	}
	id, err := m.tokens.Verify(r.Context(), strings.TrimSpace(token), m.publicURL("", r), m.Config.OIDC.Audience)
	switch {
	case errors.Is(err, identity.ErrUnavailable):
		return mcpCaller{}, api.Errorf(http.StatusServiceUnavailable, "%v", err)
	case err != nil:
		return challenge(`error="invalid_token", `, api.Errorf(http.StatusUnauthorized, "%v", err))
	case id.Tenant == record.Instance:
		return challenge(`error="invalid_token", `, api.Errorf(http.StatusUnauthorized, "%v", identity.ErrNoTenant))
	case !slices.Contains(id.Scopes, useScope):
		return challenge(`error="insufficient_scope", `, api.Errorf(http.StatusForbidden, "the token lacks the scope %s", useScope))
	}
	return mcpCaller{confirms: slices.Contains(id.Scopes, confirmScope), Caller: api.Caller{
		// A new token is the same caller, in the same session.
		KeyID: id.KeyID(m.Vault.Root),
		Name:  cmp.Or(id.Client, "oidc"), Role: api.Agent, Tenant: id.Tenant, User: id.Subject,
		UserRoles: slices.DeleteFunc(id.Roles, func(role string) bool { return strings.Contains(role, ",") }), // it would be read as two
	}}, nil
}

// publicURL is the address of the request's server, or with a prefix, of something about it.
func (m *mcpEdge) publicURL(prefix string, r *http.Request) string {
	return strings.TrimSuffix(m.Config.PublicURL, "/") + prefix + "/mcp/" + url.PathEscape(r.PathValue("server"))
}

// metadata tells a client where to get a token (RFC 9728). It is the same for any
// name, so it tells nobody which servers there are.
func (m *mcpEdge) metadata(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, struct { // the caller has gone
		Resource string   `json:"resource"`
		Issuers  []string `json:"authorization_servers"`
		Scopes   []string `json:"scopes_supported"`
		Methods  []string `json:"bearer_methods_supported"`
	}{m.publicURL("", r), []string{m.Config.OIDC.Issuer}, []string{useScope}, []string{"header"}})
}
