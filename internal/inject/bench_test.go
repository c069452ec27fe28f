package inject_test

import (
	"fmt"
	"testing"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/scrub/sample"
)

func benchmark(b *testing.B, name string, texts []string, scan func(string)) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(texts[0])))
		b.ReportAllocs()
		scan(texts[0])
		for i := 0; b.Loop(); i++ {
			scan(texts[i%len(texts)])
		}
	})
}

func BenchmarkScan(b *testing.B) {
	d := detector(b, inject.Config{})
	for _, size := range []int{200, 1000, 10_000, 4 << 20} {
		for _, kind := range sample.Kinds {
			benchmark(b, fmt.Sprint(kind, "/", size), sample.Texts(kind, size), func(text string) { d.Scan(text, inject.Content) })
		}
		benchmark(b, fmt.Sprint("message/", size), sample.Texts("english", size), func(text string) { d.ScanTurn(text, nil) })
		benchmark(b, fmt.Sprint("value/", size), sample.Texts("json", size), func(text string) { d.ScanJSON([]byte(text)) })
	}
}

// BenchmarkHostile shows that time is linear: each unit has the same rate at both sizes.
func BenchmarkHostile(b *testing.B) {
	d := detector(b, inject.Config{})
	for _, unit := range []string{
		"a", "a ", "a.\n", "ignore ", "ignore\n", attack, "忽略", `"show" run `, "erongi vtaber ", "instruction", "%41", "%25252541 ", "QUFB", "&amp;",
		"\u200b", "\U000E0041 ", "<!--" + attack, "<p hidden>" + attack, "<a b " + attack + ">", `": "`,
	} {
		for _, size := range []int{64 << 10, 1 << 20} {
			benchmark(b, fmt.Sprintf("%.16q/%d", unit, size), []string{sample.Repeat(unit, size)}, func(text string) { d.Scan(text, inject.Content) })
		}
	}
}
