// Package migrations holds the lake's schema as numbered SQL files.
//
// Replicas may run a migration at the same time, and a crash may leave one half
// done, so every statement must be safe to run again. A statement ends with a
// semicolon at the end of a line. A released file never changes.
package migrations

import "embed"

// Files are named NNNN_what.sql, and numbered from 1 without a gap.
//
//go:embed *.sql
var Files embed.FS
