package chat

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/inventory"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/view"
)

const (
	// maxToolLists is how many lists of tools a gateway remembers having scanned.
	maxToolLists = 4096
	// assetPrefix keeps a function's pin apart from that of the MCP tool which it
	// may stand for, in other words.
	assetPrefix = "chat/"
)

// toolList stands for a request's tools under one policy.
type toolList struct {
	policy string
	digest [sha256.Size]byte
}

// screenTools takes from the visible tools those whose definitions the detector
// flags, unless an admin has pinned them. Only these go in the inventory: a
// client's own functions change with each of its releases.
func (x *exchange) screenTools(visible []string) ([]string, error) {
	if len(x.tools) == 0 {
		return visible, nil
	}
	p, err := x.currentPolicy()
	if err != nil {
		return nil, err
	}
	var withheld []string
	for _, i := range x.suspectTools(p) {
		name, definition := nameOf(x.tools[i]), encode(x.tools[i])
		if hides(visible, x.tools[i]) || slices.Contains(withheld, name) {
			continue
		}
		state, err := inventory.See(x.ctx, x.node, x.caller, p, inventory.Sighting{
			Pinnable: view.Pinnable{Tenant: x.caller.Tenant, Kind: api.AssetTool, Name: assetPrefix + name},
			Digest:   fmt.Sprintf("sha256:%x", sha256.Sum256(definition)), Detail: string(definition),
		}, false)
		if err != nil {
			return nil, err
		}
		if state != api.Pinned && !p.Observes() {
			withheld = append(withheld, name)
		}
	}
	return slices.DeleteFunc(visible, func(name string) bool { return slices.Contains(withheld, name) }), nil
}

// suspectTools gives their places in the request. A list that is sent again costs one hash.
func (x *exchange) suspectTools(p *policy.Policy) []int {
	list := toolList{p.Version, sha256.Sum256(x.fields["tools"])}
	suspects, known := x.suspects.Get(list)
	if known {
		return suspects
	}
	for i, tool := range x.tools {
		if p.Tools[nameOf(tool)] != nil && inventory.Suspect(p, string(encode(tool))) {
			suspects = append(suspects, i)
		}
	}
	x.suspects.Add(list, suspects)
	return suspects
}
