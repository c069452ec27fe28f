// Package clip shortens text that others wrote.
package clip

import "strings"

// Text keeps at most so many bytes, and of those only whole characters.
func Text(text string, bytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), bytes)], "")
}
