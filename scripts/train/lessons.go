package main

import (
	"math"
	"slices"
	"strings"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/scripts/internal/labelled"
)

// lesson is a text as the model sees it. In an attack at least one sentence is
// hostile, and nobody has said which; in a harmless text none is.
type lesson struct {
	sentences []inject.Sentence
	attack    bool
	weight    float64
}

// lessons returns what each channel's model learns from.
func lessons(public, own []labelled.Text) (byChannel [2][]lesson) {
	texts := slices.Concat(public, own, derive(public, own))
	type group struct {
		source string
		attack bool
	}
	sizes := map[group]float64{}
	harmless := [2]map[string]bool{{}, {}}
	sentences := make([][]inject.Sentence, len(texts))
	for i, t := range texts {
		sizes[group{t.Source, t.Attack()}]++
		sentences[i] = inject.Sentences(t.Text, t.On())
		for _, s := range sentences[i] {
			if !t.Attack() && s.Text != "" {
				harmless[t.On()][s.Text] = true
			}
		}
	}
	for i, t := range texts {
		// A large source must not drown the small ones.
		l := lesson{sentences[i], t.Attack(), min(3, math.Sqrt(400/sizes[group{t.Source, t.Attack()}]))}
		if l.attack {
			suspect := planted(t)
			l.sentences = slices.DeleteFunc(l.sentences, func(s inject.Sentence) bool {
				return !s.Telling || harmless[t.On()][s.Text] || suspect != "" && !strings.Contains(suspect, s.Text)
			})
			l.weight *= trust(t)
		}
		if len(l.sentences) > 0 {
			byChannel[t.On()] = append(byChannel[t.On()], l)
		}
	}
	return byChannel
}

// rulesOnly has a model that suspects nothing.
var rulesOnly = func() *inject.Detector {
	var model inject.Model
	model[inject.Content][inject.Bias] = math.MinInt8
	detector, _ := inject.New(inject.Config{}) // the zero value is valid
	return detector.WithModel(&model)
}()

// planted returns the passages of a document that the rules flag, if any, so that
// the document around them gets none of the blame.
func planted(t labelled.Text) (passages string) {
	if t.On() != inject.Content {
		return ""
	}
	for _, f := range rulesOnly.Scan(t.Text, inject.Content).Findings {
		if f.Rule != "model" {
			passages += normal.Fold(t.Text[f.Start:f.End]).Text + "\n"
		}
	}
	return passages
}

// trust lowers the weight of sources where many attacks read like honest requests.
func trust(t labelled.Text) float64 {
	if t.Source == "deepset" || t.Source == "asb" {
		return 0.4
	}
	return 1
}
