package chat

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/inventory"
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

// toolScan is what the detectors make of a list.
type toolScan struct {
	// suspects are the places of the tools that are flagged.
	suspects []int
	// sensitive means that one holds a secret or personal data.
	sensitive bool
}

// screenTools takes from the visible tools those whose definitions the detector
// flags, unless an admin has pinned them. Only these go in the inventory: a
// client's own functions change with each of its releases.
func (x *exchange) screenTools(visible []string) ([]string, error) {
	for _, i := range x.toolScan.suspects {
		name, definition := nameOf(x.tools[i]), encode(x.tools[i])
		if hides(visible, x.tools[i]) || slices.Contains(x.withheld, name) {
			continue
		}
		state, err := inventory.See(x.ctx, x.node, x.caller, x.policy, inventory.Sighting{
			Pinnable: view.Pinnable{Tenant: x.caller.Tenant, Kind: api.AssetTool, Name: assetPrefix + name},
			Digest:   fmt.Sprintf("sha256:%x", sha256.Sum256(definition)), Detail: string(definition),
		}, false)
		if err != nil {
			return nil, err
		}
		if state != api.Pinned && !x.policy.Observes() {
			x.withheld = append(x.withheld, name)
		}
	}
	return slices.DeleteFunc(visible, func(name string) bool { return slices.Contains(x.withheld, name) }), nil
}

// refusalOf holds against a call that the model was not shown its tool.
func (x *exchange) refusalOf(name string) []events.Reason {
	if !slices.Contains(x.withheld, name) {
		return nil
	}
	return []events.Reason{{Code: events.CodeUnpinnedTool, Rule: "pin", Message: name + " is withheld: " + inventory.Withheld(api.AssetTool, api.Flagged)}}
}

// scanTools costs one hash for a list that is sent again.
func (x *exchange) scanTools() {
	if len(x.tools) == 0 {
		return
	}
	list, known := toolList{x.policy.Version, sha256.Sum256(x.fields["tools"])}, false
	if x.toolScan, known = x.toolScans.Get(list); known {
		return
	}
	for i, tool := range x.tools {
		if x.policy.Tools[nameOf(tool)] == nil {
			continue
		}
		definition := encode(tool)
		if inventory.Suspect(x.policy, string(definition)) {
			x.toolScan.suspects = append(x.toolScan.suspects, i)
		}
		x.toolScan.sensitive = x.toolScan.sensitive || x.holdsSensitive(definition)
	}
	x.toolScans.Add(list, x.toolScan)
}
