package scrub

import (
	"regexp"
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
)

// What an error loses.
const (
	traceNote   = "(stack trace removed)"
	sqlNote     = "(SQL removed)"
	addressNote = "(internal address)"
	cutNote     = "(rest of the error removed)"
)

// maxError is how much of an error's text is cleaned and kept.
const maxError = 64 << 10

var (
	// frame is a line of a stack trace, or several in one line, in the common languages.
	frame = `(?:^Traceback \(most recent call last\):` +
		`|^[ \t]*File "[^"\n]+", line \d+.*(?:\r?\n {4,}\S.*)*` + // Python
		`|^[ \t]*at \S.*(?:\(.*\)|:\d+|:line \d+)[ \t]*\r?$|^[ \t]*\.\.\. \d+ (?:more|common frames omitted)` + // Java, JavaScript, .NET
		`|[ \t]at (?:[\w$.<>/]+ ?)?\(?[\w$./\\:@-]+\.\w{1,5}:\d+(?::\d+)?\)?` +
		`|^goroutine \d+ \[.*\]:|^\S.*\r?\n\t\S+\.(?:go|s):\d+.*` + // Go
		`|^[ \t]*(?:from )?\S+\.rb:\d+:in .*` + // Ruby
		`|^Stack trace:|^#\d+ (?:\S+\(\d+\): |\{main\}|0x).*` + // PHP, C
		`|^stack backtrace:|^[ \t]+\d+: \S+::.*)` // Rust
	stackTrace = regexp.MustCompile(`(?m)` + frame + `(?:\s*` + frame + `)*`)

	// A statement runs to the end of its line, and over the lines that continue it.
	// In lower case it takes more than two words to tell it from English.
	sqlStatement = regexp.MustCompile(`(?m)(?:\bSELECT\b[^;\n]*(?:\n[^;\n]*){0,8}?\bFROM\s|\b(?:INSERT|REPLACE|MERGE) INTO\s|\bUPDATE \S+\s+SET\s|\bDELETE FROM\s|\b(?:CREATE|ALTER|DROP|TRUNCATE) (?:TABLE|INDEX|VIEW)\s` +
		`|(?i:\bselect (?:\*|[\w.()*]+(?:, ?[\w.()*]+)+) from\s|\b(?:select \S+|delete) from \S+ where\s|\binsert into \S+ ?(?:\(|values)|\bupdate \S+ set \S+ ?=)|^LINE \d+: |\[parameters: )` +
		`.*(?:\n\s*(?i:from|where|and|or|join|left|inner|set|values|order by|group by|limit)\b.*)*`)

	internalAddress = regexp.MustCompile(`(?i)(?:\b[a-z][a-z0-9+]*://(?:[^\s/@]*@)?)?(?:` +
		`\b(?:(?:10|127)\.\d{1,3}|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7]))\.\d{1,3}\.\d{1,3}\b` +
		`|\[?(?:\b(?:f[cd][0-9a-f]{2}|fe80):[0-9a-f:]+|\B::1\b)\]?` +
		`|\b(?:[a-z0-9_-]+\.)+(?:internal|local|localdomain|lan|corp|intranet|svc|consul|rds\.amazonaws\.com)\b(?:\.[a-z0-9-]+)*|\blocalhost\b` +
		`)(?::\d+)?(?:/[^\s"')]*)?` +
		// A host with no dot is known by its scheme or its port.
		`|\b[a-z][a-z0-9+]*://(?:[^\s/@]*@)?[a-z0-9_-]+(?::\d+)?(?:/[^\s"')]*|$)|(?P<before>^|[\s"'(=])[a-z][a-z0-9_-]+:\d{4,5}\b`)
)

// cleanText cleans the whole lines of text that fit into room.
func cleanText(text string, room int) string {
	if len(text) > room {
		return cleanText(text[:strings.LastIndexByte(text[:max(0, room)], '\n')+1], maxError) + cutNote
	}
	text = stackTrace.ReplaceAllStringFunc(text, func(trace string) string {
		if trace[0] == ' ' && !strings.Contains(trace, "\n") {
			return " " + traceNote
		}
		return traceNote
	})
	text = sqlStatement.ReplaceAllLiteralString(text, sqlNote)
	return internalAddress.ReplaceAllString(text, "${before}"+addressNote)
}

// CleanError takes stack traces, SQL and internal addresses out of the JSON result of a call that failed.
func CleanError(value []byte) ([]byte, error) {
	room := maxError
	return normal.Rewrite(value, func(str normal.String) string {
		switch strings.ReplaceAll(strings.ToLower(str.Field), "_", "") {
		case "stack", "stacktrace", "traceback", "backtrace":
			return traceNote
		case "sql":
			return sqlNote
		}
		if str.Key || str.Number {
			return str.Text
		}
		text := cleanText(str.Text, room)
		room -= min(room, len(str.Text))
		return text
	})
}
