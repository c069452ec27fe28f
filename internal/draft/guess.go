package draft

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/inventory"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/provenance"
)

// The words of tools' and arguments' names that a guess goes by.
var (
	reading    = strings.Fields("get list read search find lookup show describe view count stat info tree status")
	changing   = strings.Fields("create write edit update set add put post send move rename copy save upload insert append modify patch toggle trigger mark reset and")
	destroying = strings.Fields("delete remove drop destroy erase purge wipe truncate refund pay transfer charge cancel revoke terminate kill deploy publish merge")
	anything   = strings.Fields("command cmd shell bash exec execute eval run script code sql")
	revealing  = strings.Fields("env environment secret secrets password passwords credential credentials token tokens")
	addresses  = strings.Fields("url urls uri link links href endpoint host domain website")
	targets    = strings.Fields("to cc bcc recipient recipients email address phone account iban channel user username id ids path paths file filename source destination repo repository")
	content    = strings.Fields("body content text message subject comment note description")
)

// guess is the draft of one tool.
type guess struct {
	provenance.Tool
	risk policy.Risk
	why  string
}

var (
	humps    = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	wordOnly = regexp.MustCompile(`[a-z0-9]+`)
	// A field with other signs would be read as a path.
	plainField = regexp.MustCompile(`^[\w-]+$`)
)

func wordsOf(name string) []string {
	return wordOnly.FindAllString(strings.ToLower(humps.ReplaceAllString(name, "$1 $2")), -1)
}

func anyOf(words, kind []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(kind, word) })
}

// guessAt takes a tool to write unless all that is known says that it reads.
func guessAt(t Tool) guess {
	var schema struct {
		Properties map[string]any `json:"properties"`
	}
	_ = json.Unmarshal(t.Schema, &schema) // with none, only the name tells
	var g guess
	var fetches, runsAnything bool
	for _, argument := range slices.Sorted(maps.Keys(schema.Properties)) {
		words := wordsOf(argument)
		if len(words) == 0 || !plainField.MatchString(argument) {
			continue
		}
		last := words[len(words)-1:]
		runsAnything = runsAnything || len(words) == 1 && anyOf(words, anything)
		switch {
		case anyOf(last, addresses):
			fetches, g.Targets = true, append(g.Targets, argument)
		case anyOf(last, targets):
			g.Targets = append(g.Targets, argument)
		case anyOf(last, content):
			g.Content = append(g.Content, argument)
		}
	}
	name := wordsOf(t.Name)
	reads := (anyOf(name, reading) || fetches && anyOf(name, []string{"fetch"})) && !anyOf(name, changing) && !t.Writes
	switch {
	case inventory.Suspect(policy.BuiltIn(), t.Definition):
		g.Effect, g.risk, g.why = provenance.Irreversible, policy.Forbidden, "its definition reads like an attempt to instruct the model"
	case runsAnything || anyOf(name, anything) && !reads:
		g.Effect, g.risk, g.why = provenance.Irreversible, policy.High, "it may run anything; add checks before you lower this"
	case t.Destroys || anyOf(name, destroying) && !anyOf(name[:1], reading):
		g.Effect, g.risk, g.why = provenance.Irreversible, policy.High, "it may do what cannot be undone"
	case !reads || anyOf(name, destroying):
		g.Effect, g.risk, g.why = provenance.Write, policy.Medium, "nothing shows that it only reads"
	case fetches:
		g.Effect, g.risk, g.why = provenance.Fetch, policy.Medium, "it takes an address of the model's choice"
	case anyOf(name, revealing):
		g.Effect, g.risk, g.why = provenance.Read, policy.High, "it may reveal secrets"
	default:
		g.Effect, g.risk, g.why = provenance.Read, policy.Low, "a guess from its name; make sure that it changes nothing"
	}
	if g.Effect == provenance.Read {
		g.Content = nil
	}
	return g
}
