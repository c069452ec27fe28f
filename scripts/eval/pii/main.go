// Command pii measures recall and precision by type on labelled text.
//
//	go run ./scripts/eval/pii [-split validation] [-mistakes] DATA
//
// It reads DATA/pii/SPLIT/*.jsonl, whose lines have text and spans.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

// aliases gives our type for the labels that a source names otherwise.
var aliases = map[string]string{
	"PASSPORTID": sensitive.Passport, "LICENSEPLATENUM": sensitive.Plate, "DRIVERLICENSENUM": sensitive.DriverLicense,
	"NATIONALID": sensitive.NationalID, "TAXNUM": sensitive.NationalID, "IDCARDNUM": sensitive.NationalID,
	"PASSWORD": sensitive.Secret, "SECURITYTOKEN": sensitive.Secret,
}

type row struct {
	Text  string `json:"text"`
	Spans []span `json:"spans"`
}

type span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Type  string `json:"type"`
}

// tally counts for one type. A label is recalled if a finding of its type covers
// all of it; a finding is right if it overlaps a label of its type.
type tally struct{ labelled, recalled, found, right int }

type evaluation struct {
	finder   *sensitive.Finder
	tallies  map[string]*tally
	mistakes io.Writer
}

func main() {
	split := flag.String("split", "validation", "the half of the data to measure on")
	mistakes := flag.Bool("mistakes", false, "print each miss and false alarm")
	flag.Parse()
	if err := run(flag.Arg(0), *split, *mistakes); err != nil {
		fmt.Fprintln(os.Stderr, "pii:", err)
		os.Exit(1)
	}
}

func run(data, split string, mistakes bool) error {
	pattern := filepath.Join(data, "pii", split, "*.jsonl")
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		return fmt.Errorf("nothing matches %s; give the path of the data folder", pattern)
	}
	finder, err := sensitive.New(sensitive.Config{})
	if err != nil {
		return err
	}
	e := evaluation{finder: finder, tallies: map[string]*tally{}, mistakes: io.Discard}
	if mistakes {
		e.mistakes = os.Stdout
	}
	for _, kind := range finder.Types() {
		e.tallies[kind] = &tally{}
	}
	for _, file := range files {
		if err := e.readFile(file); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return e.print()
}

func (e *evaluation) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for dec := jsontext.NewDecoder(file); ; {
		var r row
		if err := json.UnmarshalDecode(dec, &r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		e.score(r)
	}
}

func (e *evaluation) score(r row) {
	found := e.finder.Find(r.Text)
	for i := range r.Spans {
		label := &r.Spans[i]
		if ours, ok := aliases[label.Type]; ok {
			label.Type = ours
		}
		t := e.tallies[label.Type]
		if t == nil {
			continue // no form: a name or an address
		}
		t.labelled++
		if slices.ContainsFunc(found, func(m sensitive.Match) bool {
			return m.Type == label.Type && m.Start <= label.Start && m.End >= label.End
		}) {
			t.recalled++
		} else {
			fmt.Fprintf(e.mistakes, "missed %s %q in %q\n", label.Type, r.Text[label.Start:label.End], r.Text)
		}
	}
	for _, m := range found {
		t := e.tallies[m.Type]
		t.found++
		if slices.ContainsFunc(r.Spans, func(label span) bool { return m.Type == label.Type && m.Start < label.End && m.End > label.Start }) {
			t.right++
		} else {
			fmt.Fprintf(e.mistakes, "false %s %q in %q\n", m.Type, r.Text[m.Start:m.End], r.Text)
		}
	}
}

func (e *evaluation) print() error {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	line := func(name string, t tally) {
		fmt.Fprintf(out, "%s\t%d\t%s\t%d\t%s\n", name, t.labelled, share(t.recalled, t.labelled), t.found, share(t.right, t.found))
	}
	fmt.Fprintln(out, "type\tlabelled\trecall\tfound\tprecision")
	var all tally
	for _, kind := range slices.Sorted(maps.Keys(e.tallies)) {
		t := *e.tallies[kind]
		line(kind, t)
		all = tally{all.labelled + t.labelled, all.recalled + t.recalled, all.found + t.found, all.right + t.right}
	}
	line("all", all)
	return out.Flush()
}

func share(part, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}
