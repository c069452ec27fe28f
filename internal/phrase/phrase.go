// Package phrase finds the group of example phrases that a text is closest to,
// in any language and with no model.
package phrase

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/normal"
)

// maxText is how much of a text is read: a request is made near its start.
const maxText = 4096

// Index holds the examples as weighted features.
type Index struct {
	groups   []string
	examples []example
	features map[string]*feature
}

type example struct {
	group  int
	weight float64 // of all its features
}

type feature struct {
	weight   float64
	examples []int
}

// New indexes examples by the name of their group.
func New(groups map[string][]string) *Index {
	x := &Index{groups: slices.Sorted(maps.Keys(groups)), features: map[string]*feature{}}
	for g, name := range x.groups {
		for _, text := range groups[name] {
			for word, weight := range features(text) {
				if x.features[word] == nil {
					x.features[word] = &feature{weight: weight}
				}
				x.features[word].examples = append(x.features[word].examples, len(x.examples))
			}
			x.examples = append(x.examples, example{group: g})
		}
	}
	for _, word := range slices.Sorted(maps.Keys(x.features)) {
		// A word that several groups use tells little about which is meant.
		f, users := x.features[word], map[int]bool{}
		for _, e := range f.examples {
			users[x.examples[e].group] = true
		}
		f.weight /= float64(len(users) * len(users))
		for _, e := range f.examples {
			x.examples[e].weight += f.weight
		}
	}
	return x
}

// Closest returns the best group and a confidence from 0 to 1: how much of one
// of its examples the text holds, less half of that for the next best group.
func (x *Index) Closest(text string) (string, float64) {
	shared := make([]float64, len(x.examples))
	// In order, so that the sums round the same way on every run.
	for _, word := range slices.Sorted(maps.Keys(features(text[:min(len(text), maxText)]))) {
		if f := x.features[word]; f != nil {
			for _, e := range f.examples {
				shared[e] += f.weight
			}
		}
	}
	scores := make([]float64, len(x.groups))
	for i, e := range x.examples {
		if shared[i] > 0 {
			scores[e.group] = max(scores[e.group], shared[i]/e.weight)
		}
	}
	best := slices.Index(scores, slices.Max(scores))
	top := scores[best]
	scores[best] = 0
	return x.groups[best], math.Round((top-slices.Max(scores)/2)*100) / 100
}

// features gives the stems of a text's words, and for a script that has no
// spaces, its characters alone and in pairs.
func features(text string) map[string]float64 {
	found := map[string]float64{}
	var word []rune
	var previous rune
	for _, r := range strings.ToLower(normal.Fold(text).Text) + " " {
		unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		if !unspaced && (unicode.IsLetter(r) || unicode.IsMark(r)) {
			word, previous = append(word, r), 0
			continue
		}
		if len(word) > 0 {
			found[string(word[:min(len(word), 5)])] = weightOf(string(word))
			word = word[:0]
		}
		if !unspaced {
			previous = 0
			continue
		}
		found[string(r)] = weightOf(string(r)) / 3
		if previous != 0 {
			found[string([]rune{previous, r})] = min(weightOf(string(previous)), weightOf(string(r)))
		}
		previous = r
	}
	return found
}

// filler are words that any request may have, in English and Chinese.
var filler = strings.Fields(`a an the i me my we our you your it its this that is are was be am do does did can could
	would will should want need like please help to of for on in at with and or have has get s t d ll yes no ok thanks
	我 你 您 的 了 是 吗 呢 吧 啊 请 帮 想 要 一 下 个 这 那 好 在 给 把 可 以`)

func weightOf(word string) float64 {
	switch {
	case slices.Contains(filler, word):
		return 0.05
	case len(word) <= 2: // in other languages, the shortest words are the fillers
		return 0.3
	}
	return 1
}
