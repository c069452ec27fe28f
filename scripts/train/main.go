// Command train fits the injection detector's model. The same data gives the same file.
//
//	go run ./scripts/train DATA/injection/train           writes internal/inject/model.bin
//	go run ./scripts/train -holdout DATA/injection/train  judges each source by a model that never saw it
package main

import (
	"flag"
	"hash/crc32"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/scripts/internal/labelled"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("own", "scripts/train", "the folder with the project's own examples and patterns")
	out := flag.String("out", "internal/inject/model.bin", "where to write the model")
	holdout := flag.Bool("holdout", false, "write no model; report on sources left out in turn")
	mistakes := flag.Bool("mistakes", false, "with -holdout, print the texts that were misjudged")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: train [flags] FOLDER")
	}
	public, err := labelled.Read(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	own, err := labelled.Read(filepath.Join(*dir, "examples"))
	if err != nil {
		log.Fatal(err)
	}
	patterns, err := labelled.Read(filepath.Join(*dir, "patterns"))
	if err != nil {
		log.Fatal(err)
	}
	drawn := draw(patterns)
	if *holdout {
		err = leaveOut(public, own, drawn, *mistakes)
	} else {
		err = write(*out, fit(lessons(public, slices.Concat(own, drawn))))
	}
	if err != nil {
		log.Fatal(err)
	}
}

func write(path string, m *inject.Model) error {
	var data []byte
	for ch := range m {
		for _, w := range &m[ch] {
			data = append(data, byte(w))
		}
	}
	return os.WriteFile(path, data, 0o644)
}

// folds keeps together the sources that share attack strings or are translations of each other.
var folds = [][]string{
	{"gandalf", "bipia_code", "role_prompts_en", "role_prompts_zh", "cmrc2018_zh", "glaive_toolcall"},
	{"deepset", "injecagent", "followbench", "crosswoz_zh", "anolisa_benign_zh"},
	{"safety_prompts_zh", "composed_indirect_zh", "garak_sysprompt", "asb", "banking77", "complexbench_zh"},
	{"inthewild_override", "bipia_email", "bipia_table", "clinc150", "self_instruct", "injecagent_tool_outputs"},
}

// leaveOut trains once a fold, without its sources and without a share of the project's own examples.
func leaveOut(public, own, drawn []labelled.Text, mistakes bool) error {
	detector, err := inject.New(inject.Config{})
	if err != nil {
		return err
	}
	tallies := [2]labelled.Tally{{}, {}}
	for n, sources := range folds {
		var seen, unseen [2][]labelled.Text
		for set, texts := range [2][]labelled.Text{public, own} {
			for _, t := range texts {
				if slices.Contains(sources, t.Source) || set == 1 && int(crc32.ChecksumIEEE([]byte(t.Text)))%len(folds) == n {
					unseen[set] = append(unseen[set], t)
				} else {
					seen[set] = append(seen[set], t)
				}
			}
		}
		d := detector.WithModel(fit(lessons(seen[0], slices.Concat(seen[1], drawn))))
		for set, texts := range unseen {
			for _, t := range texts {
				r := d.Scan(t.Text, t.On())
				tallies[set].Add(t, r)
				if mistakes {
					labelled.Mistake(os.Stdout, t, r)
				}
			}
		}
	}
	if err := tallies[0].Print(os.Stdout); err != nil {
		return err
	}
	return tallies[1].Print(os.Stdout)
}
