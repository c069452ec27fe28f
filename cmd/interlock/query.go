package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/config"
)

// maxTableRows is how many rows a terminal gets. A pipe gets them all.
const maxTableRows = 10_000

type queryCmd struct {
	remote
	SQL string `arg:"" help:"A ClickHouse query, such as: SELECT decision, count() FROM interlock.audit GROUP BY decision"`
}

func (c queryCmd) Run(ctx context.Context, cfg config.Config) error {
	if c.Tenant != "" {
		return errors.New("--tenant cannot limit free SQL; say WHERE tenant = '...' in the query")
	}
	client, err := c.client(cfg)
	if err != nil {
		return err
	}
	table := !c.JSON && term.IsTerminal(int(os.Stdout.Fd()))
	answer, err := api.Query.Open(ctx, client, api.QueryRequest{SQL: c.SQL, JSON: c.JSON || table})
	if err != nil {
		return err
	}
	defer answer.Close()
	if !table {
		return copyOut(answer)
	}
	rows, err := readRows(answer)
	if err != nil {
		return fmt.Errorf("the answer broke off, or has a FORMAT of its own and must be piped: %w", err)
	}
	printRows(rows)
	switch len(rows) {
	case 0:
		fmt.Println("No rows.")
	case maxTableRows + 1:
		fmt.Printf("These are the first %d rows. Pipe the command to get them all.\n", maxTableRows)
	}
	return nil
}

func copyOut(answer io.Reader) error {
	if _, err := io.Copy(os.Stdout, answer); err != nil {
		return fmt.Errorf("the answer is incomplete: %w", err)
	}
	return nil
}

// readRows reads an object a row, and puts the names of the columns first.
func readRows(r io.Reader) (rows [][]string, err error) {
	dec := jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for len(rows) <= maxTableRows {
		if _, err := dec.ReadToken(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		var cells [2][]string // names and values
		for i := 0; dec.PeekKind() != '}'; i++ {
			value, err := dec.ReadValue()
			if err != nil {
				return nil, err
			}
			cell := string(value)
			if value.Kind() == '"' {
				_ = json.Unmarshal(value, &cell, dec.Options()) // the decoder has checked it
			}
			cells[i%2] = append(cells[i%2], cell)
		}
		if _, err := dec.ReadToken(); err != nil {
			return nil, err
		}
		if rows == nil {
			rows = append(rows, cells[0])
		}
		rows = append(rows, cells[1])
	}
	return rows, nil
}
