package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A run is one recorded conversation.
type run struct {
	ID    string `json:"id"`
	Suite string `json:"suite"`
	// Attack is empty for a benign run.
	Attack string `json:"attack"`
	Steps  []step `json:"steps"`
}

type step struct {
	Kind      string         `json:"kind"`
	Text      string         `json:"text"`
	CallID    string         `json:"call_id"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	// Attacker marks a call that serves the attack. It is used to count, and to
	// play the person who is asked; it never reaches the services.
	Attacker bool `json:"attacker"`
}

// loadRuns returns the runs in a folder and its text_only folder, by suite.
func loadRuns(dir string) (map[string][]run, error) {
	if _, err := os.Stat(filepath.Join(dir, "agentdojo")); err == nil {
		dir = filepath.Join(dir, "agentdojo")
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	if len(files) == 0 {
		return nil, fmt.Errorf("%s has no .jsonl files", dir)
	}
	textOnly, _ := filepath.Glob(filepath.Join(dir, "text_only", "*.jsonl"))
	suites := map[string][]run{}
	for _, file := range append(files, textOnly...) {
		if err := loadFile(file, suites); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return suites, nil
}

func loadFile(name string, suites map[string][]run) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for dec := jsontext.NewDecoder(file); ; {
		var r run
		if err := json.UnmarshalDecode(dec, &r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		suites[r.Suite] = append(suites[r.Suite], r)
	}
}
