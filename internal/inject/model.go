package inject

import (
	"math"
	"slices"
	"sync"

	"github.com/interlock-guard/interlock/internal/normal"
)

// WeightUnit is what a weight of 1 adds to the log-odds.
const WeightUnit = 1.0 / 24

// Weights is a logistic regression over hashed [Features].
type Weights [1 << 16]int8

// Model holds the weights of each [Channel]. The file model.bin is these bytes, in order.
type Model [2]Weights

var theModel = sync.OnceValue(func() *Model {
	m := new(Model)
	for i, b := range must(files.ReadFile("model.bin")) {
		m[i/len(Weights{})][i%len(Weights{})] = int8(b)
	}
	return m
})

func (w *Weights) score(f Features) float64 {
	sum := func(features []uint16) float64 {
		total := 0
		for _, i := range features {
			total += int(w[i])
		}
		return float64(total)
	}
	z := (sum(f.Words)*Scale(f.Words) + sum(f.Concepts)*Scale(f.Concepts) + sum(f.Themes)*Scale(f.Themes) + sum(f.Shape)) * WeightUnit
	if z < -4 {
		return 0
	}
	return 1 / (1 + math.Exp(-z))
}

// Scale is the value of each of a sentence's words or concepts. It shrinks as they
// grow in number, so that length alone decides nothing.
func Scale(features []uint16) float64 { return 2 / math.Sqrt(float64(max(len(features), 12))) }

// Sentence is what the model sees of one sentence, or of a run of them, which has no Text.
type Sentence struct {
	Text string
	Features
}

// Sentences returns the model's view of a text, for training.
func Sentences(text string, ch Channel) []Sentence {
	s := newScanner(&Detector{}, ch)
	defer s.release()
	var all []Sentence
	s.collect = func(text string, f Features) {
		all = append(all, Sentence{text, Features{slices.Clone(f.Words), slices.Clone(f.Concepts), slices.Clone(f.Themes), slices.Clone(f.Shape), f.Telling}})
	}
	s.findHits(normal.Fold(text).Text, nil)
	return all
}

// WithModel returns a detector like d that uses other weights, to judge a training run.
func (d *Detector) WithModel(m *Model) *Detector {
	other := *d
	other.model = m
	return &other
}
