package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/action"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/datadir"
)

// remote holds the flags of a command that talks to a running instance.
type remote struct {
	Tenant string `help:"The tenant to act in. Only the instance's admin has a choice."`
	Data   string `placeholder:"DIR" help:"The data folder whose local.json names the server (default: INTERLOCK_DATA)."`
	JSON   bool   `help:"Print the answer as JSON."`
}

// client finds the server through INTERLOCK_URL and INTERLOCK_KEY, or else local.json.
func (r remote) client(cfg config.Config) (api.Client, error) {
	c := api.Client{URL: cfg.URL, Key: cfg.Key, Tenant: r.Tenant}
	if c.URL != "" && c.Key != "" {
		return c, nil
	}
	local, err := datadir.ReadLocal(cmp.Or(r.Data, cfg.Data))
	if c.URL != "" && c.URL != local.URL {
		// The local admin key is never sent to another server.
		return c, errors.New("INTERLOCK_URL is set, so INTERLOCK_KEY must be too")
	}
	c.URL, c.Key = local.URL, cmp.Or(c.Key, local.AdminKey)
	return c, err
}

// call makes a request, and prints the answer as JSON or through show.
func call[Req, Resp any](ctx context.Context, cfg config.Config, r remote, route api.Route[Req, Resp], req Req, show func(Resp)) error {
	client, err := r.client(cfg)
	if err != nil {
		return err
	}
	resp, err := route.Call(ctx, client, req)
	if err != nil {
		return err
	}
	if r.JSON {
		return printJSON(resp)
	}
	show(resp)
	return nil
}

func printJSON[T any](value T) error {
	text, err := json.Marshal(value, jsontext.WithIndent("  "), json.Deterministic(true))
	if err == nil {
		_, err = fmt.Printf("%s\n", text)
	}
	return err
}

// printTable prints a row for each item under a header, or says that there is none.
func printTable[T any](items []T, none, header string, row func(T) []string) {
	if len(items) == 0 {
		fmt.Println(none)
		return
	}
	rows := [][]string{strings.Fields(header)}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	printRows(rows)
}

// printRows aligns cells. Attackers write some of them, so none can reach the
// terminal as anything but text.
func printRows(rows [][]string) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = cmp.Or(action.Visible(cell), "-")
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
}

func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.DateTime)
}
