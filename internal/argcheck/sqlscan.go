package argcheck

import (
	"errors"
	"regexp"
	"strings"
)

// sqlToken matches the tokens that every dialect reads alike. No quoted token
// has a backslash, and a backquoted one is a single word, since PostgreSQL
// reads its inside as SQL.
var sqlToken = regexp.MustCompile(`^(?:[ \t\r\n]+` +
	`|[\pL_][\pL\pN_]*` +
	`|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?` +
	`|'(?:[^'\\\x00]|'')*'` +
	`|"[^"\\\x00]+"` +
	"|`[\\pL\\pN_]+`" +
	`|[-+*/%<>=!|&^~(),.;?])`)

var errSQLAmbiguous = errors.New("must have no comments, backslashes, variables or special quoting, which databases read differently")

// sqlWords are a query's words, in lower case.
type sqlWords struct {
	count  map[string]int
	quoted map[string]bool
}

// scanSQL refuses text in which the parser and a database might disagree on what
// is a string, a comment or a keyword.
func scanSQL(query string) (sqlWords, error) {
	words := sqlWords{map[string]int{}, map[string]bool{}}
	previous := " "
	for rest := query; rest != ""; {
		token := sqlToken.FindString(rest)
		if token == "" || fuses(previous, token) {
			return words, errSQLAmbiguous
		}
		word := strings.ToLower(token)
		switch {
		case token[0] == '"' || token[0] == '`':
			words.quoted[word[1:len(word)-1]] = true
		case word == "with" && len(words.count) > 0:
			return words, errors.New("may have WITH only at its start")
		case word == "into", word == "table", word == "values":
			return words, errSQLReadOnly
		case isSQLValue(token) || token == "(":
			words.count[word]++
		}
		previous, rest = token, rest[len(token):]
	}
	return words, nil
}

// fuses reports two tokens that some dialect reads as one: the start of a
// comment, a prefix such as E'...', three quotes, or "1from".
func fuses(a, b string) bool {
	switch a + b {
	case "--", "/*", "//":
		return true
	}
	return isSQLValue(a) && isSQLValue(b) || strings.HasPrefix(b, "'''") || a == "&" && strings.ContainsAny(b[:1], `'"`)
}

// isSQLValue reports a word, a number or a quoted token.
func isSQLValue(token string) bool {
	return !strings.ContainsAny(token[:1], " \t\r\n-+*/%<>=!|&^~(),;?") && token != "."
}
