package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Server is an MCP server. The gateway serves one that has a URL or a command;
// any other runs beside its client, under `interlock mcp`.
type Server struct {
	Endpoint
	OAuth *OAuth `json:"oauth"`

	Command []string `json:"command"`
	// Pin is the digest that its executable must have.
	Pin string `json:"pin"`
	// Read, Write and Network widen its sandbox.
	Read    []string `json:"read"`
	Write   []string `json:"write"`
	Network bool     `json:"network"`
	// Env gives its variables, and Secrets those whose values are secrets.
	Env     map[string]string `json:"env"`
	Secrets map[string]string `json:"secrets"`
}

// OAuth is how the gateway gets a token of its own for a remote server.
type OAuth struct {
	// Issuer is the only one that the secret is sent to.
	Issuer   string `json:"issuer"`
	ClientID string `json:"client_id"`
	Secret   string `json:"secret"`
}

// AtGateway reports whether the gateway serves it. s may be nil.
func (s *Server) AtGateway() bool { return s != nil && (s.URL != "" || len(s.Command) > 0) }

func (c *compiler) servers() {
	for _, name := range slices.Sorted(maps.Keys(c.policy.Servers)) {
		s, at := c.policy.Servers[name], yamlv.Path{"servers", name}
		sandboxed := len(s.Read)+len(s.Write)+len(s.Env)+len(s.Secrets) > 0 || s.Network
		switch {
		case s.URL != "" && (len(s.Command) > 0 || s.Pin != ""):
			c.Fail(at, "a server with a url has no command and no pin")
		case s.URL == "" && (s.Bearer != "" || s.OAuth != nil):
			c.Fail(at, "bearer and oauth need a url")
		case s.Bearer != "" && s.OAuth != nil:
			c.Fail(at, "keep one of bearer and oauth")
		case sandboxed && len(s.Command) == 0:
			c.Fail(at, "read, write, network, env and secrets need a command; `interlock mcp` takes them as flags")
		case s.URL != "" && len(c.endpoint(at, &s.Endpoint)) > 0:
			c.Fail(at.In("url"), "this address takes no {placeholders}")
		}
		for _, path := range slices.Concat(s.Read, s.Write) {
			if !strings.HasPrefix(path, "/") {
				c.Fail(at, "the paths in read and write must be absolute")
			}
		}
	}
}
