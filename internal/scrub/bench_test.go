package scrub_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/scrub/sample"
)

func BenchmarkOutput(b *testing.B) {
	s := scrubber(b, scrub.Config{})
	for _, kind := range sample.Kinds {
		for _, size := range []int{200, 10 << 10} {
			texts := sample.Texts(kind, size)
			b.Run(fmt.Sprint(kind, "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					s.Text(texts[i%len(texts)], toUser)
				}
			})
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	s, text := scrubber(b, scrub.Config{}), sample.Texts("json", 10<<10)[0]
	value := []byte("[" + text[:strings.LastIndex(text, "},{")+1] + "]")
	b.SetBytes(int64(len(value)))
	b.ReportAllocs()
	for b.Loop() {
		if s.JSON(value, toModel).Blocked {
			b.Fatal("the sample is not JSON")
		}
	}
}
