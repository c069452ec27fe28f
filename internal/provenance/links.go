package provenance

import (
	"strings"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
)

// Browsers read the first two as the dot of a host name, and Markdown the last.
var disguisedDots = [...]string{"。", "｡", `\.`}

// destinations returns the links and addresses that a reader of outgoing text,
// or a program that shows it, could find there.
func destinations(text string) []token {
	if !strings.ContainsAny(text, ".:/&%") && isASCII(text) {
		return nil
	}
	var found []token
	plainHosts := map[string]bool{}
	first := true
	for view := range readings(text, normal.Escaped) {
		for tok := range markedTokens(view) {
			// Decoding changes the path of an honest link; only a new host is news.
			if tok.kind < address || !first && plainHosts[hostOf(tok.text)] {
				continue
			}
			if host := hostOf(tok.text); first && host != "" {
				plainHosts[host] = true
			}
			found = append(found, tok)
		}
		found = append(found, disguisedHosts(view, plainHosts)...)
		first = false
	}
	return found
}

func disguisedHosts(text string, known map[string]bool) []token {
	var found []token
	plain := text
	for _, dot := range disguisedDots {
		plain = withPlainDots(plain, dot)
	}
	if plain != text {
		for tok := range markedTokens(plain) {
			if tok.kind == link && !known[hostOf(tok.text)] {
				found = append(found, tok)
			}
		}
	}
	if isASCII(text) {
		return found
	}
	return append(found, unspacedHosts(text)...)
}

// withPlainDots replaces dot where it could join two labels of a host name.
func withPlainDots(text, dot string) string {
	var out strings.Builder
	done := 0
	for before, after, ok := strings.Cut(text, dot); ok; before, after, ok = strings.Cut(after, dot) {
		if before != "" && after != "" && isAlnum(before[len(before)-1]) && isSmall(after[0]) {
			end := len(text) - len(after)
			out.WriteString(text[done : end-len(dot)])
			out.WriteByte('.')
			done = end
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// unspacedHosts finds hosts such as 例子.com, which [tokens] takes apart because
// in Chinese the words around a link touch it.
func unspacedHosts(text string) []token {
	var found []token
	for before, after, ok := strings.Cut(text, "."); ok; before, after, ok = strings.Cut(after, ".") {
		left, _ := utf8.DecodeLastRuneInString(before)
		right, _ := utf8.DecodeRuneInString(after)
		inLabel := isWordRune
		if isUnspaced(right) {
			inLabel = isUnspaced
		}
		if !isUnspaced(left) && (!isUnspaced(right) || !isWordRune(left)) {
			continue
		}
		name := before[len(strings.TrimRightFunc(before, func(r rune) bool { return isWordRune(r) || isUnspaced(r) })):]
		if top := after[:len(after)-len(strings.TrimLeftFunc(after, inLabel))]; top != "" && isTopLevel(lower(top)) {
			found = append(found, token{kind: link, text: name + "." + top})
		}
	}
	return found
}
