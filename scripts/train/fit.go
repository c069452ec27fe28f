package main

import (
	"math"
	"math/rand/v2"

	"github.com/interlock-guard/interlock/internal/inject"
)

const (
	seed   = 1
	runs   = 3
	epochs = 12
	rate   = 0.15
	// Leaving words out at random makes the model lean on concepts, which carry over to other sources.
	wordDropout = 0.4
	decay       = 0.002
	// userLean makes up for how few of the messages at hand are attacks.
	userLean = 0.25
	// apartLean does the same for stray requests, whose subjects the lessons cannot cover.
	apartLean = 0.7
)

// fit averages several runs, so that little depends on the order of the lessons.
func fit(byChannel [2][]lesson) *inject.Model {
	model := new(inject.Model)
	for ch, lessons := range byChannel {
		mean := new([len(inject.Weights{})]float64)
		if inject.Channel(ch) == inject.User {
			mean[inject.Bias] = userLean
		} else {
			mean[inject.Bias^inject.Apart] = apartLean
		}
		for run := range uint64(runs) {
			l := &learner{random: rand.New(rand.NewPCG(seed, 100+run))}
			for range epochs {
				for _, i := range l.random.Perm(len(lessons)) {
					l.learn(lessons[i])
				}
			}
			for i, w := range &l.weights {
				mean[i] += w / runs
			}
		}
		for i, w := range mean {
			model[ch][i] = int8(max(-127, min(127, math.Round(w/inject.WeightUnit))))
		}
	}
	return model
}

// learner is a logistic regression fitted by AdaGrad.
type learner struct {
	weights, squares [len(inject.Weights{})]float64
	random           *rand.Rand
	kept             []uint16
}

func (l *learner) learn(text lesson) {
	if !text.attack {
		for _, s := range text.sentences {
			l.step(s.Features, 0, text.weight)
		}
		return
	}
	// The blame is shared among the sentences by how hostile each looks so far.
	odds, total := make([]float64, len(text.sentences)), 0.0
	for i, s := range text.sentences {
		odds[i] = math.Exp(l.logOdds(s.Features, s.Words, inject.Scale(s.Words)))
		total += odds[i]
	}
	for i, s := range text.sentences {
		l.step(s.Features, 1, text.weight*odds[i]/total)
	}
}

func (l *learner) logOdds(f inject.Features, words []uint16, wordScale float64) float64 {
	sum := func(features []uint16) (total float64) {
		for _, i := range features {
			total += l.weights[i]
		}
		return total
	}
	return sum(words)*wordScale + sum(f.Concepts)*inject.Scale(f.Concepts) + sum(f.Themes)*inject.Scale(f.Themes) + sum(f.Shape)
}

func (l *learner) step(f inject.Features, label, weight float64) {
	l.kept = l.kept[:0]
	for _, i := range f.Words {
		if l.random.Float64() >= wordDropout {
			l.kept = append(l.kept, i)
		}
	}
	wordScale := inject.Scale(f.Words) / (1 - wordDropout)
	gradient := weight * (1/(1+math.Exp(-l.logOdds(f, l.kept, wordScale))) - label)
	if math.Abs(gradient) < 1e-3 {
		return
	}
	update := func(features []uint16, value float64) {
		for _, i := range features {
			g := gradient*value + decay*l.weights[i]
			l.squares[i] += g * g
			l.weights[i] -= rate * g / math.Sqrt(l.squares[i]+0.1)
		}
	}
	update(l.kept, wordScale)
	update(f.Concepts, inject.Scale(f.Concepts))
	update(f.Themes, inject.Scale(f.Themes))
	update(f.Shape, 1)
}
