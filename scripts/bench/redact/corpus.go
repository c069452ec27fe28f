package main

import (
	"bytes"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/scrub/sample"
)

// corpus gives texts of one kind and about a size.
type corpus struct {
	name  string
	texts func(size int) []string
}

// generated repeat a dozen sentences. gitleaks runs only the rules whose keywords
// a text holds, so it is much faster on these than on real text.
func generated() (all []corpus) {
	for _, kind := range sample.Kinds {
		all = append(all, corpus{kind + " (generated)", func(size int) []string { return sample.Texts(kind, size) }})
	}
	return all
}

// collected are the harmless texts of the data folder, and Go's own source.
func collected(data string) (all []corpus, err error) {
	train := filepath.Join(data, "injection", "train")
	for _, c := range []struct{ name, pattern string }{
		{"english", filepath.Join(train, "self_instruct.jsonl")},
		{"chinese", filepath.Join(train, "cmrc2018_zh.jsonl")},
		{"json", filepath.Join(train, "injecagent_tool_outputs.jsonl")},
		{"code", filepath.Join(build.Default.GOROOT, "src", "net", "http", "*.go")},
	} {
		text, err := readAll(c.pattern)
		if err != nil {
			return nil, err
		}
		all = append(all, corpus{c.name, func(size int) []string { return cut(text, size) }})
	}
	return all, nil
}

func readAll(pattern string) (string, error) {
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		return "", fmt.Errorf("nothing matches %s", pattern)
	}
	var all strings.Builder
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		if filepath.Ext(file) != ".jsonl" {
			all.Write(content)
			continue
		}
		for line := range bytes.Lines(content) {
			var row struct {
				Text string `json:"text"`
			}
			if err := json.Unmarshal(line, &row); err != nil {
				return "", fmt.Errorf("%s: %w", file, err)
			}
			all.WriteString(row.Text + "\n")
		}
	}
	return all.String(), nil
}

// cut takes texts of a size from all over text, which is repeated if it is shorter.
func cut(text string, size int) []string {
	text = strings.Repeat(text, size/len(text)+1)
	texts := make([]string, max(1, (256<<10)/size))
	for i := range texts {
		start := (len(text) - size) / len(texts) * i
		texts[i] = strings.ToValidUTF8(text[start:start+size], "")
	}
	return texts
}
