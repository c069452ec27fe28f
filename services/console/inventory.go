package console

import "github.com/interlock-guard/interlock/internal/api"

const maxAssets = 1000

type inventory struct {
	// Withheld wait to be pinned, and are not among the Others.
	Withheld, Others []api.Asset
	// Hidden counts those that did not fit the page.
	Hidden int
	// Pins means that the person may accept what is withheld.
	Pins bool
}

var inventoryPage = page[inventory]{"inventory", "inventory", "Inventory", func(v *visit) (inventory, error) {
	list, err := ask(v, api.Inventory, api.None{})
	in := inventory{Pins: v.may(api.PinAssets.Spec)}
	for _, a := range list.Assets {
		switch {
		case a.Withheld() && len(in.Withheld) < maxCards:
			in.Withheld = append(in.Withheld, a)
		case !a.Withheld() && len(in.Others) < maxAssets:
			in.Others = append(in.Others, a)
		default:
			in.Hidden++
		}
	}
	return in, err
}}

// pin accepts the digest that the page showed, so not what has changed again since.
func pin(v *visit) (notice, error) {
	_, err := ask(v.In(v.query.Get("of")), api.PinAssets, api.NewPins{Digests: []string{v.Form("digest")}})
	return notice{Text: "It is pinned. Clients see it in their next list."}, err
}
