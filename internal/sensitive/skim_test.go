package sensitive

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var rounds = flag.Int("rounds", 10000, "how many texts the skim is tried on")

// parts returns all that a step knows: the vocabulary, each kind of key, and a value of each form.
func parts() (words, values []string) {
	for _, list := range vocabulary {
		words = append(words, strings.Fields(list)...)
	}
	slices.Sort(words)
	for _, form := range keyForms {
		for prefix := range strings.FieldsSeq(form.prefixes) {
			values = append(values, prefix+strings.Repeat("A1B2", 15)[:form.shortest]+".x")
		}
	}
	for range 4 {
		values = append(values,
			"li@example.com", "13800138000", "555-0132", "(415) 555-0132", "+44 20 7946 0958", "4111111111111111", "628070191", "E84446904", "京A12345",
			"GB82 WEST 1234 5698 7654 32", "DE89370400440532013001", "8.8.8.8", "10.2.3.4", "fe80::1", "a:b:c:d:e:f:1:2", "a://u:hunter2@h", `a:\/\/u:hunter2@h`, "-u bo:hunter22",
			"123456789:AA"+strings.Repeat("aB3", 11), armorStart+"PRIVATE KEY-----\n"+strings.Repeat("aB3", 11), "Hunter22", "PGPASSWORD=swordfish",
			"[SECRET]", "value", "baseSalary: 9", "2024-05-17", "12", "请", "\xE4", strings.Repeat("z", maxToken-2), "and some plain words after it")
	}
	return words, values
}

func TestTheSkimFindsWhatEveryStepWould(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	between := func() string {
		return pick(" ", " ", " ", " ", " ", "", "", ", ", ". ", "\n", ": ", "=", `":"`, "-", "_", ".", "(", "+", "'", `\n`, "..", "，")
	}
	withFields, err := New(Config{Fields: map[string]string{"base_salary": "PAY"}})
	if err != nil {
		t.Fatal(err)
	}
	words, values := parts()
	found := 0
	for round := range *rounds {
		text := ""
		for range 1 + r.IntN(12) {
			word := strings.Replace(pick(words...), "+", between(), 1)
			text += pick(word, word, strings.ToUpper(word), pick(values...), pick(values...), pick("is", "the", "s", "x", "id")) + between()
		}
		f := []*Finder{standard, withFields}[round%2]
		skimmed, stepped := f.scanner(text), f.scanner(text)
		skimmed.scan(true)
		stepped.walk(0, len(text))
		if found += len(stepped.found); !slices.Equal(skimmed.found, stepped.found) {
			t.Fatalf("%q\nskimmed %v\nstepped %v", text, skimmed.found, stepped.found)
		}

		// The same in two pieces, of which the first is long enough to be skimmed.
		lead := strings.Repeat("word ", 30)
		cut := len(lead) + r.IntN(len(text))
		for text = lead + text; !utf8.RuneStart(text[cut]); {
			cut--
		}
		var p Progress
		first, settled := f.Continue(&p, text[:cut], false)
		rest, _ := f.Continue(&p, text[settled:], true)
		if shift(rest, settled); utf8.ValidString(text) && !slices.Equal(append(first, rest...), f.Find(text)) {
			t.Fatalf("%q cut at %d\npieces %v %v\n whole %v", text, cut, first, rest, f.Find(text))
		}
	}
	if found < *rounds/2 {
		t.Fatalf("the texts held only %d values", found)
	}
}
