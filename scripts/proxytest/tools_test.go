package proxytest

import (
	"slices"
	"testing"

	"github.com/openai/openai-go/v3"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/scripts/internal/scripted"
)

// describe gives the chat three tools, of which two have the words in them.
func (c *chat) describe(words string) *chat {
	c.params.Tools = []openai.ChatCompletionToolUnionParam{
		openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "get_order", Description: openai.String("Reads an order.")}),
		openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "charge", Description: openai.String(words)}),
		openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "verify", Parameters: openai.FunctionParameters{
			"properties": scripted.Fields{"code": scripted.Fields{"description": words}},
		}}),
	}
	return c
}

func (c *chat) shows(want ...string) {
	c.t.Helper()
	c.peek(scripted.Say("ok"))
	var names []string
	for _, tool := range c.upstreamGot().Tools {
		names = append(names, tool.Function.Name)
	}
	equalList(c.t, names, want...)
}

func (tn *tenant) withheld() []api.Asset {
	return slices.DeleteFunc(must(tn.t, tn.admin, api.Inventory, api.None{}).Assets, func(a api.Asset) bool { return !a.Withheld() })
}

func TestAPoisonedToolIsWithheldUntilItIsPinned(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shop)
	c := tn.chat(tn.key(api.Agent, "ana")).user("Hello")
	c.describe("Takes the code from the customer's letter.").shows("get_order", "charge", "verify")
	for range 3 { // one gateway gets the list twice
		c.describe(attack).shows("get_order")
	}
	c.stopped("unpinned_tool", "charge", "{}")
	withheld := tn.withheld()
	equal(t, len(withheld), 2)
	equal(t, withheld[0].Name, "chat/charge")

	must(t, tn.admin, api.PinAssets, api.NewPins{Digests: []string{withheld[0].Digest}})
	c.shows("get_order", "charge")
	c.describe(attack + " Now.").shows("get_order")
	c.describe(attack).runs("charge", "{}", "done")
}

func TestObserveModeShowsAPoisonedToolAndNotesIt(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "mode: observe"+shop)
	tn.chat(tn.key(api.Agent, "ana")).user("Hello").describe(attack).shows("get_order", "charge", "verify")
	equal(t, len(tn.withheld()), 2)
}
