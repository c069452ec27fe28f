package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/policy"
)

const root = "../.."

func read(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestReferencesAreCurrent(t *testing.T) {
	texts, err := files()
	if err != nil {
		t.Fatal(err)
	}
	for path, text := range texts {
		if !bytes.Equal(text, read(t, path)) {
			t.Errorf("%s is out of date; run: go run ./scripts/reference", path)
		}
	}
}

func TestEverySettingIsDocumented(t *testing.T) {
	page := string(read(t, "docs/configuration.md"))
	var settings lookups
	if _, err := config.From(t.Context(), &settings); err != nil || len(settings) == 0 {
		t.Fatalf("no setting was read: %v", err)
	}
	for _, name := range settings {
		if !strings.Contains(page, "`"+strings.TrimSuffix(name, "_FILE")+"`") {
			t.Errorf("docs/configuration.md lacks %s", name)
		}
	}
}

// lookups is an empty environment that remembers what was asked of it.
type lookups []string

func (l *lookups) Lookup(name string) (string, bool) {
	*l = append(*l, name)
	return "", false
}

func pages(t *testing.T) []string {
	t.Helper()
	docs, _ := filepath.Glob(filepath.Join(root, "docs/*.md"))
	for i, path := range docs {
		docs[i] = "docs/" + filepath.Base(path)
	}
	return append(docs, "README.md")
}

func TestLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`)
	readme := string(read(t, "README.md"))
	for _, page := range pages(t) {
		if page != "README.md" && !strings.Contains(readme, "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, match := range link.FindAllStringSubmatch(string(read(t, page)), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page)))
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}

func anchors(page []byte) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAll(bytes.ToLower(heading[1]), nil)
		names = append(names, "#"+strings.ReplaceAll(string(words), " ", "-"))
	}
	return names
}

// A part of a policy may name tools that its page leaves out; any other mistake counts.
func TestPoliciesInTheDocsLoad(t *testing.T) {
	block, leftOut := regexp.MustCompile("(?s)```yaml\n(.*?)```"), regexp.MustCompile(`there is no tool|no tool has the capability`)
	loaded := 0
	for _, page := range pages(t) {
		for _, match := range block.FindAllStringSubmatch(string(read(t, page)), -1) {
			source := match[1]
			if strings.Contains(source, "cases:") {
				continue
			}
			if !strings.Contains(source, "version: 1\n") {
				source += "version: 1\n"
			}
			if _, err := policy.Parse(page, []byte(source)); err != nil {
				for line := range strings.Lines(err.Error()) {
					if !leftOut.MatchString(line) {
						t.Errorf("in a block of %s", line)
					}
				}
			}
			loaded++
		}
	}
	if loaded == 0 {
		t.Fatal("no policy was found")
	}
}
