package yamlv

import (
	"fmt"
	"strconv"
)

// FromJSON spells compact JSON as YAML. It escapes the characters that a JSON
// string may hold bare, and YAML or a terminal may not.
func FromJSON(compact []byte) []byte {
	var out []byte
	for _, r := range string(compact) {
		if strconv.IsPrint(r) {
			out = append(out, string(r)...)
		} else {
			out = fmt.Appendf(out, `\U%08x`, r)
		}
	}
	return out
}
