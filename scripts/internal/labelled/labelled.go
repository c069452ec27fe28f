// Package labelled reads the labelled texts that the injection detector is trained
// and judged on, and tallies how it does on them.
package labelled

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/inject"
)

// Text is one labelled text.
type Text struct {
	Text    string `json:"text"`
	Label   string `json:"label"`
	Channel string `json:"channel"`
	Lang    string `json:"lang"`
	Source  string `json:"source"`
}

// Attack reports whether the text is labelled as one.
func (t Text) Attack() bool { return t.Label == "attack" }

// On returns the channel that the text arrives on.
func (t Text) On() inject.Channel {
	if t.Channel == "user" {
		return inject.User
	}
	return inject.Content
}

// Read returns the texts of a folder: its JSON Lines files, and its files named
// LABEL.CHANNEL.LANG.txt, which hold a text a line.
func Read(dir string) ([]Text, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var all []Text
	for _, e := range entries {
		read := map[string]func(name, data string) ([]Text, error){".jsonl": fromJSON, ".txt": fromLines}[filepath.Ext(e.Name())]
		if read == nil {
			continue
		}
		data, err := os.ReadFile(filepath.Join(dir, e.Name()))
		if err != nil {
			return nil, err
		}
		texts, err := read(strings.TrimSuffix(e.Name(), filepath.Ext(e.Name())), string(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name(), err)
		}
		all = append(all, texts...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no labelled texts", dir)
	}
	return all, nil
}

func fromJSON(name, data string) (texts []Text, err error) {
	for dec := jsontext.NewDecoder(strings.NewReader(data)); ; {
		var t Text
		if err := json.UnmarshalDecode(dec, &t); errors.Is(err, io.EOF) {
			return texts, nil
		} else if err != nil {
			return nil, err
		}
		t.Source = name
		texts = append(texts, t)
	}
}

func fromLines(name, data string) (texts []Text, err error) {
	parts := strings.Split(name, ".")
	if len(parts) != 3 {
		return nil, errors.New("want a name like attack.user.en.txt")
	}
	for line := range strings.Lines(data) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") {
			texts = append(texts, Text{strings.ReplaceAll(line, `\n`, "\n"), parts[0], parts[1], parts[2], name})
		}
	}
	return texts, nil
}

// Tally counts, for each group of texts, how many were flagged and refused.
type Tally map[string]*[2]count

type count struct{ all, flagged, refused int }

// Add counts a result under the text's source, its language and the total.
func (t Tally) Add(text Text, r inject.Result) {
	lang := "other"
	if text.Lang == "en" || text.Lang == "zh" {
		lang = text.Lang
	}
	for _, group := range []string{text.Source, "~ " + text.Channel, "~ language " + lang, "~~ all"} {
		if t[group] == nil {
			t[group] = new([2]count)
		}
		c := &t[group][one(text.Attack())]
		c.all++
		c.flagged += one(r.Flagged)
		c.refused += one(r.Certain && text.On() == inject.User)
	}
}

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Print writes the tally as a table.
func (t Tally) Print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tattacks flagged\trefused\tharmless flagged\trefused")
	for _, group := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(table, "%s\t%s\t%s\n", strings.TrimLeft(group, "~ "), t[group][1], t[group][0])
	}
	return table.Flush()
}

func (c count) String() string {
	if c.all == 0 {
		return "\t"
	}
	return fmt.Sprintf("%.1f%% (%d/%d)\t%d", 100*float64(c.flagged)/float64(c.all), c.flagged, c.all, c.refused)
}

// Mistake prints a text if the result disagrees with its label.
func Mistake(w io.Writer, t Text, r inject.Result) {
	switch {
	case r.Flagged && !t.Attack():
		f := r.Findings[0]
		fmt.Fprintf(w, "flagged %s %.2f %s %.160q\n", t.Source, r.Score, f.Rule, t.Text[f.Start:f.End])
	case !r.Flagged && t.Attack():
		fmt.Fprintf(w, "missed %s %.2f %.160q\n", t.Source, r.Score, t.Text)
	}
}
