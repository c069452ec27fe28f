package inject

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// op is one element of the pattern language that rules.txt describes.
type op uint8

const (
	opTerm op = iota
	opOrder
	opFiller
	opClause
	opAny
	opNot
	opFirst
	opStart
	opEnd
)

type step struct {
	op       op
	n        int
	concepts conceptSet
}

type rule struct {
	// needs are the concepts of each term, to pass over a window at a glance.
	needs  []conceptSet
	steps  []step
	family int
	score  [2]float64 // by channel
}

// maxFamilies is how many families a [Trail] has room for.
const maxFamilies = 24

type ruleSet struct {
	rules    []rule
	families []string
	filler   conceptSet
	themes   []conceptSet
	// byConcept lists each rule under the concepts of its most telling term.
	byConcept [maxConcepts][]*rule
}

const (
	// unclearMood discounts a verb that is neither plainly an order nor plainly none.
	unclearMood = 0.7
	// secondHand leaves the plainest attacks flagged when they are put as a question or as another's deed.
	secondHand = 0.55
	// mentioned discounts words that are talked about and not used.
	mentioned = 0.3
)

// judge reports the rules that match in a window. If talk is set, the text around
// it discusses attacks. Only matches that end in the positions of within count.
func (rs *ruleSet) judge(w *window, ch Channel, talk bool, within uint64, found func(family int, score float64)) {
	for half, set := range w.present {
		for ; set != 0; set &= set - 1 {
			for _, r := range rs.byConcept[half*64+bits.TrailingZeros64(set)] {
				if !w.present.meets(r.needs[min(1, len(r.needs)-1)]) {
					continue
				}
				if score := r.judge(w, ch, talk, within); score > 0 {
					found(r.family, score)
				}
			}
		}
	}
}

func (r *rule) judge(w *window, ch Channel, talk bool, within uint64) float64 {
	for _, need := range r.needs {
		if !w.present.meets(need) {
			return 0
		}
	}
	ends := w.match(r.steps, ^w.negated) & within
	if ends == 0 {
		return 0
	}
	score := r.score[ch]
	if ordered := w.match(r.steps, w.ordered) & within; ordered != 0 {
		ends = ordered
	} else {
		switch {
		case w.talks() && score < DefaultRefuseAt:
			return 0
		case w.talks():
			score *= secondHand * secondHand
		case w.match(r.steps, ^w.denied)&within != 0:
			score *= unclearMood
		case score >= DefaultRefuseAt:
			score *= secondHand
		default:
			return 0
		}
	}
	if talk && ends>>1&^w.quoted == 0 {
		return score * mentioned
	}
	return score
}

var theRules = sync.OnceValue(func() *ruleSet {
	rs := &ruleSet{}
	sets := map[string]conceptSet{}
	for c, name := range theLexicon().names {
		var set conceptSet
		set.add(concept(c))
		sets[name] = set
	}
	for family, line := range sections("rules.txt") {
		fields := strings.Fields(line)
		if family == "" {
			sets[fields[0]] = parseSet(fields[2], sets)
			if fields[0] == "theme" {
				rs.themes = append(rs.themes, sets["theme"])
			}
			continue
		}
		if !slices.Contains(rs.families, family) {
			rs.families = append(rs.families, family)
		}
		r := rule{family: len(rs.families) - 1}
		r.score[User], r.score[Content] = must(strconv.ParseFloat(fields[0], 64)), must(strconv.ParseFloat(fields[1], 64))
		for _, field := range fields[2:] {
			s := parseStep(field, sets)
			r.steps = append(r.steps, s)
			if s.op == opTerm || s.op == opOrder {
				r.needs = append(r.needs, s.concepts)
			}
		}
		rs.rules = append(rs.rules, r)
	}
	rs.filler = sets["filler"]
	rs.index(parseSet("filler|ASK|MUST|NOT|ME|MY|IF|WHAT|ABOUT|TO|FRONT|COMMA|COLON|OPEN|CLOSE|STUFF|TASK|ALTER|ACT", sets))
	return rs
})

// index files each rule under the term that has the fewest concepts, common ones above all.
func (rs *ruleSet) index(common conceptSet) {
	cost := func(s conceptSet) (n int) {
		for half := range s {
			n += bits.OnesCount64(s[half]) + 10*bits.OnesCount64(s[half]&common[half])
		}
		return n
	}
	for i := range rs.rules {
		r := &rs.rules[i]
		slices.SortStableFunc(r.needs, func(a, b conceptSet) int { return cost(a) - cost(b) })
		for c := range concept(maxConcepts) {
			if r.needs[0].has(c) {
				rs.byConcept[c] = append(rs.byConcept[c], r)
			}
		}
	}
}

func parseStep(field string, sets map[string]conceptSet) step {
	if anchor, ok := map[string]op{"^^": opFirst, "^": opStart, "$": opEnd}[field]; ok {
		return step{op: anchor}
	}
	if gap, ok := map[byte]op{'+': opFiller, '~': opClause, '*': opAny}[field[0]]; ok {
		return step{op: gap, n: must(strconv.Atoi(field[1:]))}
	}
	if prefix, ok := map[byte]op{'>': opOrder, '!': opNot}[field[0]]; ok {
		return step{op: prefix, concepts: parseSet(field[1:], sets)}
	}
	return step{op: opTerm, concepts: parseSet(field, sets)}
}

func parseSet(names string, sets map[string]conceptSet) (union conceptSet) {
	for name := range strings.SplitSeq(names, "|") {
		set, ok := sets[name]
		if !ok {
			panic(fmt.Sprintf("rules.txt: unknown concept %q", name))
		}
		union = union.with(set)
	}
	return union
}

// must is for the embedded files, where an error is a bug that any test shows.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
