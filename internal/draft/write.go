package draft

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-guard/interlock/internal/clip"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/shape"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

const header = `# A draft. Effects and risks are guesses from names, so read each one before use.
# medium asks the user, and high an approver. Remove a tool to hide it.
version: 1
`

// maxSummary is how much of a description a draft quotes.
const maxSummary = 120

// Write gives the draft as YAML, once it has been seen to load.
func Write(s Source) (string, error) {
	var out writer
	out.WriteString(header)
	if s.Server != nil {
		out.server(s.ServerName, s.Server)
	}
	if len(s.Tools) > 0 {
		out.WriteString("\ntools:")
	}
	for _, t := range s.Tools {
		out.tool(t, s.ServerName)
	}
	if _, err := policy.Parse("draft", []byte(out.String())); err != nil {
		return "", fmt.Errorf("no valid policy can be drafted: %w", err)
	}
	return out.String(), nil
}

// writer writes YAML by hand, for the sake of its comments. A server wrote the
// values, so each is quoted unless it is a plain word.
type writer struct{ strings.Builder }

var plainWord = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

func quote(value string) string {
	if plainWord.MatchString(value) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(value)) {
		return value
	}
	return strconv.Quote(strings.ToValidUTF8(value, "")) // YAML has all of Go's escapes
}

func (w *writer) text(key, value string) {
	if value != "" {
		fmt.Fprintf(w, "    %s: %s\n", key, quote(value))
	}
}

func (w *writer) list(key string, values []string) {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	if len(values) > 0 {
		fmt.Fprintf(w, "    %s: [%s]\n", key, strings.Join(quoted, ", "))
	}
}

func (w *writer) server(name string, s *policy.Server) {
	fmt.Fprintf(w, "\nservers:\n  %s:\n", quote(name))
	w.text("url", s.URL)
	w.text("bearer", s.Bearer)
	w.list("command", s.Command)
	w.text("pin", s.Pin)
	w.list("read", s.Read)
	w.list("write", s.Write)
	if s.Network {
		w.WriteString("    network: true\n")
	}
}

func (w *writer) tool(t Tool, server string) {
	g := guessAt(t)
	fmt.Fprintf(w, "\n  %s:\n", quote(t.Name))
	if g.risk == policy.Forbidden {
		// Opening it then still takes a look at its definition.
		t.Description, t.Pin, t.Schema = "", "", nil
	}
	w.text("description", summary(t.Description))
	fmt.Fprintf(w, "    effect: %s\n    risk: %s # %s\n", g.Effect, g.risk, g.why)
	w.text("server", server)
	w.text("pin", t.Pin)
	w.list("targets", g.Targets)
	w.list("content", g.Content)
	if _, err := shape.Compile(t.Schema); err == nil && t.Schema.Kind() == '{' {
		fmt.Fprintf(w, "    schema: %s\n", yamlv.FromJSON(t.Schema))
	}
}

// summary is the start of a description, on one line.
func summary(description string) string {
	sentence, _, _ := strings.Cut(strings.Join(strings.Fields(description), " "), ". ")
	return clip.Text(sentence, maxSummary)
}
