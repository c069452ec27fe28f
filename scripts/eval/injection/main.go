// Command injection reports how the built-in detector does on a folder of labelled texts.
//
//	go run ./scripts/eval/injection DATA/injection/validation
package main

import (
	"flag"
	"log"
	"os"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/scripts/internal/labelled"
)

func main() {
	log.SetFlags(0)
	mistakes := flag.Bool("mistakes", false, "print the texts that were misjudged; not for validation data")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: injection [-mistakes] FOLDER")
	}
	if err := run(flag.Arg(0), *mistakes); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, mistakes bool) error {
	texts, err := labelled.Read(dir)
	if err != nil {
		return err
	}
	detector, err := inject.New(inject.Config{})
	if err != nil {
		return err
	}
	tally := labelled.Tally{}
	for _, t := range texts {
		r := detector.Scan(t.Text, t.On())
		tally.Add(t, r)
		if mistakes {
			labelled.Mistake(os.Stdout, t, r)
		}
	}
	return tally.Print(os.Stdout)
}
