package yamlv

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest ends a sentence about a word that is not known: with the known word
// that it most likely stands for, or else with those there are.
func Suggest(word string, known []string) string {
	if hint := didYouMean(word, known); hint != "" || len(known) == 0 || len(known) > 30 {
		return hint
	}
	return "; known here: " + strings.Join(known, ", ")
}

func didYouMean(word string, known []string) string {
	best, least := "", max(2, len(word)/3)+1
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word[:min(len(word), 200)]), candidate); distance < least {
			best, least = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}
