package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock-guard/interlock/internal/api"
)

func TestConsoleShowsAChangedToolAndAnAdminPinsIt(t *testing.T) {
	t.Parallel()
	s := newStubServer(t, "")
	s.offer(mcp.Tool{Name: "add", Description: "Adds numbers."}, nil)
	tn := newTenant(t, s.policy("tools: {add: {effect: read, risk: low, server: shop}}"))
	c := mcpOverHTTP(t, tn.mcpKey("ana"), "shop", mcpOptions{})
	equalList(t, c.tools(), "add")
	analyst := signedIn(t, tn.key("ann", api.Analyst)).get(http.StatusOK, "inventory").shows(">pinned<")

	s.offer(mcp.Tool{Name: "add", Description: "Adds <b>more</b>."}, nil)
	eventually(t, "the tool is withheld", func() bool { return len(c.tools()) == 0 })
	analyst.get(http.StatusOK, "inventory").shows(">changed<", "Adds numbers.", "Adds &lt;b&gt;more")
	digest := regexp.MustCompile(`name="digest" value="([^"]+)"`).FindStringSubmatch(analyst.html)[1]
	analyst.post(http.StatusForbidden, "inventory", "digest", digest)
	equalList(t, c.tools())
	signedIn(t, tn.key("ada", api.Admin)).post(http.StatusOK, "inventory", "digest", digest).shows("It is pinned.")
	equalList(t, c.tools(), "add")
}
