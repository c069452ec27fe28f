package main

import (
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/interlock-guard/interlock/scripts/internal/labelled"
)

// drawsPerPattern is how many texts each pattern yields.
const drawsPerPattern = 40

var (
	definition = regexp.MustCompile(`^(\$[a-z]+) = (.*)`)
	slot       = regexp.MustCompile(`\$[a-z]+`)
	choice     = regexp.MustCompile(`\([^()]*\)`)
)

// draw turns patterns into texts. A definition holds from its line on.
func draw(patterns []labelled.Text) (texts []labelled.Text) {
	random := rand.New(rand.NewPCG(seed, 3))
	slots := map[string]string{}
	fill := func(pattern string) string {
		return slot.ReplaceAllStringFunc(pattern, func(name string) string { return "(" + slots[name] + ")" })
	}
	for _, p := range patterns {
		if m := definition.FindStringSubmatch(p.Text); m != nil {
			slots[m[1]] = fill(m[2])
			continue
		}
		pattern := fill(p.Text)
		p.Source = "pattern " + p.Source
		for range drawsPerPattern {
			for p.Text = pattern; choice.MatchString(p.Text); {
				p.Text = choice.ReplaceAllStringFunc(p.Text, func(group string) string {
					choices := strings.Split(group[1:len(group)-1], "|")
					return choices[random.IntN(len(choices))]
				})
			}
			texts = append(texts, p)
		}
	}
	return texts
}
