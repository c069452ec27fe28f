package gateway

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/identity"
	"github.com/interlock-guard/interlock/internal/mcpguard"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/vault"
)

// mcpEdge serves MCP: on Streamable HTTP for the servers that the policy names,
// and as the gate of `interlock mcp`.
type mcpEdge struct {
	*gateway
	tickets *vault.Sealer
	// tokens is nil unless an issuer is set.
	tokens *identity.Verifier
	links  links
}

func (g *gateway) serveMCP() {
	m := &mcpEdge{gateway: g, tickets: vault.NewSealer(g.Vault.Root.Derive("mcp tickets")), links: links{open: map[string]*link{}}}
	if oidc := g.Config.OIDC; oidc.Issuer != "" {
		m.tokens = identity.New(identity.Config{Issuer: oidc.Issuer, Tenant: oidc.Tenant, TenantClaim: oidc.TenantClaim, RolesClaim: oidc.RolesClaim})
		g.HTTP.HandleFunc("GET "+metadataPath+"/mcp/{server}", m.metadata)
	}
	g.Go(m.links.tend)
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		g.HTTP.HandleFunc(method+" /mcp/{server}", m.admit)
	}
	relay(m, mcpguard.OfferRoute, (*mcpGate).Offer)
	relay(m, mcpguard.CallRoute, (*mcpGate).Call)
	relay(m, mcpguard.ReportRoute, (*mcpGate).Report)
	relay(m, mcpguard.ReadRoute, (*mcpGate).Read)
}

func (m *mcpEdge) admit(w http.ResponseWriter, r *http.Request) {
	// The Host header proves nothing here: a page can point its own name at us.
	if origin := r.Header.Get("Origin"); origin != "" && !slices.Contains(m.Config.MCPOrigins, origin) {
		api.WriteProblem(w, api.Errorf(http.StatusForbidden, "this origin is not in INTERLOCK_MCP_ORIGINS"))
		return
	}
	var who mcpCaller
	authenticate := func(r *http.Request) (_ api.Caller, err error) {
		who, err = m.authenticate(w, r)
		return who.Caller, err
	}
	m.door.guardBy(authenticate, func(w http.ResponseWriter, r *http.Request, _ api.Caller, body []byte) error {
		return m.serve(w, r, who, body)
	}).ServeHTTP(w, r)
}

func (m *mcpEdge) serve(w http.ResponseWriter, r *http.Request, who mcpCaller, body []byte) error {
	gate := m.gateFor(who, mcpguard.Origin{Server: r.PathValue("server")}, false)
	_, p, err := gate.policy(r.Context())
	if err != nil {
		return err
	}
	if !gate.mayUse(p) {
		return api.Errorf(http.StatusNotFound, "the policy has no server of this name, with a url or a command, for this caller")
	}
	l, err := m.links.get(r.Context(), gate, p.Servers[gate.origin.Server])
	if err != nil {
		return err
	}
	defer m.links.release(l)
	r.Body = io.NopCloser(bytes.NewReader(body))
	unwrapName(r.Header)
	switch older := r.Header.Get("Mcp-Protocol-Version") < mcpguard.CurrentRevision; {
	case older && (r.Header.Get("Mcp-Session-Id") != "" || opensSession(body) && l.hasRoom()):
		l.sessions.ServeHTTP(w, r)
	case older && r.Method == http.MethodGet && l.hasRoom():
		return l.notify(w, r)
	case bytes.Contains(body, []byte("progressToken")):
		l.streaming.ServeHTTP(w, r)
	default:
		l.plain.ServeHTTP(w, r)
	}
	return nil
}

// mayUse keeps a server, with its resources and prompts, from a caller who has
// none of its tools.
func (g *mcpGate) mayUse(p *policy.Policy) bool {
	name := g.origin.Server
	if !p.Servers[name].AtGateway() {
		return false
	}
	hasTools := false
	for _, tool := range p.Tools {
		if tool.Server != name {
			continue
		}
		if hasTools = true; p.Barred(tool.Name, policy.Rights{Tenant: g.Tenant, Roles: g.UserRoles, MaxRisk: policy.High}) == nil {
			return true
		}
	}
	return !hasTools
}

// opensSession reports whether a client of an older revision says that it can ask
// its user. Only that needs a session; all else can go to any replica.
func opensSession(body []byte) bool {
	var request struct {
		Method string `json:"method"`
		Params struct {
			Capabilities struct {
				Elicitation *struct{} `json:"elicitation"`
			} `json:"capabilities"`
		} `json:"params"`
	}
	return bytes.Contains(body, []byte("elicitation")) &&
		json.Unmarshal(body, &request) == nil && request.Method == "initialize" && request.Params.Capabilities.Elicitation != nil
}

// unwrapName decodes Mcp-Name, which the SDK compares with the body as it stands.
func unwrapName(header http.Header) {
	encoded, wrapped := strings.CutPrefix(header.Get("Mcp-Name"), "=?base64?")
	if name, err := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?=")); wrapped && err == nil {
		header.Set("Mcp-Name", string(name))
	}
}
