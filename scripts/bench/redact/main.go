// Command redact times redaction beside gitleaks on one core.
//
//	cd scripts/bench/redact && go run -tags gore2regex . [DATA]
//
// With the path of the data folder, it times real text as well as generated.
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
	if err := run(flag.Arg(0), *spend); err != nil {
		fmt.Fprintln(os.Stderr, "redact:", err)
		os.Exit(1)
	}
}

func run(data string, spend time.Duration) error {
	corpora := generated()
	if data != "" {
		more, err := collected(data)
		if err != nil {
			return err
		}
		corpora = append(more, corpora...)
	}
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

	fmt.Fprintf(out, "gitleaks matches with %s\n\ntext\tbytes\tInterlock MB/s\tgitleaks MB/s\tratio\n", regexp.Version)
	for _, c := range corpora {
		for _, size := range []int{200, 10 << 10, 4 << 20} {
			texts := c.texts(size)
			ours, theirs := measure(spend, texts, output), measure(spend, texts, func(text string) { peer.DetectString(text) })
			fmt.Fprintf(out, "%s\t%d\t%.0f\t%.1f\t%.1f\n", c.name, size, rate(size, ours), rate(size, theirs), theirs.Seconds()/ours.Seconds())
		}
	}

	fmt.Fprintln(out, "\nall detectors\tbytes\tms")
	for _, c := range corpora {
		const size = 10 << 10
		took := measure(spend, c.texts(size), func(text string) {
			injection.Scan(text, inject.Content)
			output(text)
		})
		fmt.Fprintf(out, "%s\t%d\t%.3f\n", c.name, size, took.Seconds()*1000)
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
