package gateway

import (
	"context"
	"net/http"
	"regexp"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/mcpguard"
)

// A relay's words for its server go on record in the clear.
var (
	serverName = regexp.MustCompile(`^[\w@.+-]{0,100}$`)
	digestForm = regexp.MustCompile(`^(sha256:[0-9a-f]{64})?$`)
)

// relay serves a route of `interlock mcp`. Whoever can read its key can call it
// by hand, the model included, so a relay chooses no user, session, id or type of
// event, and [mcpGate] believes nothing that it reports.
func relay[Req, Resp any](m *mcpEdge, route api.Route[mcpguard.Relayed[Req], Resp], ask func(*mcpGate, context.Context, Req) (Resp, error)) {
	m.HTTP.Handle(route.Pattern, m.door.guard(func(w http.ResponseWriter, r *http.Request, caller api.Caller, body []byte) error {
		if caller.Role != api.Agent {
			return errNoAgent
		}
		var in mcpguard.Relayed[Req]
		if len(body) > 0 && json.Unmarshal(body, &in, json.RejectUnknownMembers(true)) != nil {
			return api.Errorf(http.StatusBadRequest, "this is not what this version of `interlock mcp` sends")
		}
		if e := in.Origin.Executable; !serverName.MatchString(in.Origin.Server) || !serverName.MatchString(e.Name) || !digestForm.MatchString(e.Digest) {
			return api.Errorf(http.StatusBadRequest, "a server's name has at most 100 letters, digits and signs of @.+-_, and a digest is of SHA-256")
		}
		resp, err := ask(m.gateFor(mcpCaller{Caller: caller}, in.Origin, true), r.Context(), in.Body)
		if err != nil {
			return err
		}
		answer, err := json.Marshal(resp)
		if err != nil {
			return err
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
		_, _ = w.Write(answer) // the caller has gone
		return nil
	}))
}
