package toolgate

import (
	"regexp"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/egress"
	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/provenance"
)

var (
	// addressFields hold an address even where the policy lists no targets.
	addressFields = []string{"url", "urls", "uri", "link", "href", "host", "hostname", "endpoint"}
	loneURL       = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.:-]*://\S*\s*$`)
)

// checkInward keeps a fetch that the platform runs from the operator's own
// network. It holds whoever chose the address, the user too.
func (c *call) checkInward() {
	if c.tool.Effect != provenance.Fetch || c.tool.Run != nil {
		return
	}
	_ = normal.Strings(c.arguments, func(s normal.String) { // it was decoded before
		if s.Key || s.Number || !egress.Inward(s.Text) {
			return
		}
		// A host that the operator listed in a check may be private.
		if listed := c.tool.Checks[strings.Join(s.Keys, ".")].URL; listed != nil && listed.Check(s.Text) == nil {
			return
		}
		if c.tool.Targets.Cover(s.Keys) || !c.tool.Content.Cover(s.Keys) && (slices.Contains(addressFields, strings.ToLower(s.Field)) || loneURL.MatchString(s.Text)) {
			c.Refuse(events.CodeEgress, "egress", "The address is private, loopback, link-local or a metadata service. Only public ones may be fetched.")
		}
	})
}
