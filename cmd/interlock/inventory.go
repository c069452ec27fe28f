package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/visible"
)

type inventoryCmd struct{ remote }

func (c inventoryCmd) Run(ctx context.Context, cfg config.Config) error {
	return call(ctx, cfg, c.remote, api.Inventory, api.None{}, printAssets)
}

func printAssets(list api.Assets) {
	printTable(list.Assets, "There is nothing yet.", "TENANT KIND NAME SERVER DIGEST STATE LAST_USED DETAIL", func(a api.Asset) []string {
		if a.Kind == api.AssetTool {
			a.Detail = "" // --json has the definition
		}
		if a.Digest == "" {
			a.Digest = a.Pin
		}
		return []string{a.Tenant, string(a.Kind), a.Name, a.Server, shortDigest(a.Digest), string(a.State), when(a.LastUsed), a.Detail}
	})
}

// shortDigest is still too long for a server to make another definition that has it.
func shortDigest(digest string) string {
	digits := strings.TrimPrefix(digest, "sha256:")
	return digits[:min(len(digits), 32)]
}

type pinCmd struct {
	remote
	Digests []string `arg:"" optional:"" name:"digest" help:"What to accept. With none, shows what is withheld and how it has changed."`
}

func (c pinCmd) Run(ctx context.Context, cfg config.Config) error {
	if len(c.Digests) > 0 {
		return call(ctx, cfg, c.remote, api.PinAssets, api.NewPins{Digests: c.Digests}, printAssets)
	}
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	list, err := api.Inventory.Call(ctx, client, api.None{})
	if err != nil {
		return err
	}
	if list.Assets = slices.DeleteFunc(list.Assets, func(a api.Asset) bool { return !a.Withheld() }); c.JSON {
		return printJSON(list)
	}
	if len(list.Assets) == 0 {
		fmt.Println("Nothing is withheld.")
	}
	for _, a := range list.Assets {
		fmt.Println(visible.Text(fmt.Sprintf("The %s %s of %s is %s.", a.Kind, a.Name, a.Tenant, a.State)))
		printChange(a.Before, a.Detail)
		fmt.Printf("To accept it: interlock pin %s\n\n", shortDigest(a.Digest))
	}
	return nil
}

// printChange shows all of the new detail, and marks the lines that came and went.
func printChange(before, now string) {
	was, is := detailLines(before), detailLines(now)
	for _, line := range was {
		if !slices.Contains(is, line) {
			fmt.Println("-", visible.Text(line))
		}
	}
	for _, line := range is {
		mark := "+"
		if slices.Contains(was, line) {
			mark = " "
		}
		fmt.Println(mark, visible.Text(line))
	}
}

func detailLines(detail string) []string {
	value := jsontext.Value(detail)
	_ = value.Indent(jsontext.WithIndent("  ")) // a path stays as it is
	return strings.FieldsFunc(string(value), func(r rune) bool { return r == '\n' })
}
