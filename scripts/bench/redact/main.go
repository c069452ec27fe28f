// Command redact times redaction beside gitleaks on one core.
//
//	cd scripts/bench/redact && go run -tags gore2regex .
//
// It is a workspace of its own, so that gitleaks moves no version that the product builds with.
package main

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"text/tabwriter"
	"time"

	"github.com/zricethezav/gitleaks/v8/detect"
	"github.com/zricethezav/gitleaks/v8/regexp"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/scrub"
	"github.com/interlock-guard/interlock/internal/scrub/sample"
)

func main() {
	spend := flag.Duration("time", 300*time.Millisecond, "how long to run each measurement")
	flag.Parse()
	runtime.GOMAXPROCS(1)
	if err := run(*spend); err != nil {
		fmt.Fprintln(os.Stderr, "redact:", err)
		os.Exit(1)
	}
}

func run(spend time.Duration) error {
	scrubber, err := scrub.New(scrub.Config{}, nil)
	if err != nil {
		return err
	}
	injection, err := inject.New(inject.Config{})
	if err != nil {
		return err
	}
	peer, err := detect.NewDetectorDefaultConfig()
	if err != nil {
		return err
	}
	output := func(text string) { scrubber.Text(text, scrub.Scope{Direction: scrub.ToUser}) }
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)

	fmt.Fprintf(out, "text\tbytes\tInterlock MB/s\tgitleaks (%s) MB/s\tratio\n", regexp.Version)
	for _, kind := range sample.Kinds {
		for _, size := range []int{200, 10 << 10, 4 << 20} {
			texts := sample.Texts(kind, size)
			ours, theirs := measure(spend, texts, output), measure(spend, texts, func(text string) { peer.DetectString(text) })
			fmt.Fprintf(out, "%s\t%d\t%.0f\t%.1f\t%.1f\n", kind, size, rate(size, ours), rate(size, theirs), theirs.Seconds()/ours.Seconds())
		}
	}

	fmt.Fprintln(out, "\nall detectors\tbytes\tms")
	for _, kind := range sample.Kinds {
		const size = 10 << 10
		took := measure(spend, sample.Texts(kind, size), func(text string) {
			injection.Scan(text, inject.Content)
			output(text)
		})
		fmt.Fprintf(out, "%s\t%d\t%.3f\n", kind, size, took.Seconds()*1000)
	}

	fmt.Fprintln(out, "\nhostile text\tMB/s at 64 KiB\tMB/s at 1 MiB")
	for _, unit := range sample.Hostile {
		at := func(size int) float64 {
			return rate(size, measure(spend/10, []string{sample.Repeat(unit, size)}, output))
		}
		fmt.Fprintf(out, "%q\t%.1f\t%.1f\n", unit, at(64<<10), at(1<<20))
	}
	return out.Flush()
}

// measure returns the mean time of a scan, going round the texts after one to warm up.
func measure(spend time.Duration, texts []string, scan func(string)) time.Duration {
	scan(texts[0])
	runtime.GC()
	start, n := time.Now(), 0
	for time.Since(start) < spend {
		for _, text := range texts {
			scan(text)
		}
		n += len(texts)
	}
	return time.Since(start) / time.Duration(n)
}

func rate(size int, took time.Duration) float64 { return float64(size) / took.Seconds() / 1e6 }
