// Package migrations holds the lake's schema as numbered SQL files.
//
// Replicas may run a migration at the same time, and a crash may leave one half
// done, so every statement must be safe to run again. A statement ends with a
// semicolon at the end of a line. A released file never changes.
package migrations

import (
	"cmp"
	"embed"
	"io/fs"
	"regexp"
)

// Files are named NNNN_what.sql, and numbered from 1 without a gap.
//
//go:embed *.sql
var Files embed.FS

var leafExpression = regexp.MustCompile(`JSONExtract\(leaf, 'Tuple\([^']+'\)`)

// Leaf returns the expression that reads a row's leaf as a tuple, from the
// newest migration that has one.
func Leaf() (expression string) {
	names, _ := fs.Glob(Files, "*.sql") // the files are embedded, so neither call can fail
	for _, name := range names {
		script, _ := Files.ReadFile(name)
		expression = cmp.Or(string(leafExpression.Find(script)), expression)
	}
	return expression
}
