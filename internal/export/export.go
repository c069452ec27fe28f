// Package export writes records for other tools. Each record is one line, but
// for quoted line breaks in CSV, and carries the cursor to resume after it.
package export

import (
	"io"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/api"
)

// Format is one way to write records.
type Format struct {
	ContentType string
	// Header comes before the first record.
	Header string
	Write  func(io.Writer, *api.Record) error
}

// Formats holds them by name.
var Formats = map[string]Format{
	"jsonl": {ContentType: "application/jsonl", Write: Line[*api.Record]},
	"csv":   {ContentType: "text/csv; charset=utf-8", Header: csvHeader(), Write: writeCSV},
	"ocsf":  {ContentType: "application/jsonl", Write: func(w io.Writer, r *api.Record) error { return Line(w, toOCSF(r)) }},
}

// Line writes a value as one line of JSON.
func Line[T any](w io.Writer, value T) error {
	line, err := json.Marshal(value, json.Deterministic(true))
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}
