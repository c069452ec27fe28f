package provenance

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/internal/normal"
)

var (
	// Browsers read these as the dot of a host name, and Markdown the last.
	disguisedDot = regexp.MustCompile(`([A-Za-z0-9])(?:。|｡|\\\.)([a-z])`)
	// A host whose last dot touches a letter of a script without spaces.
	unspacedHost = regexp.MustCompile(`[\pL\pN.-]*(?:[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]\.([A-Za-z]+)|` +
		`[\pL\pN]\.([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]+))`)
)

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
		for tok := range tokens(view) {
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
	if strings.Contains(text, "。") || strings.Contains(text, "｡") || strings.Contains(text, `\.`) {
		for tok := range tokens(disguisedDot.ReplaceAllString(text, "$1.$2")) {
			if tok.kind == link && !known[hostOf(tok.text)] {
				found = append(found, tok)
			}
		}
	}
	if !dotTouchesUnspaced(text) {
		return found
	}
	for _, m := range unspacedHost.FindAllStringSubmatch(text, -1) {
		if isTopLevel(strings.ToLower(m[1] + m[2])) {
			found = append(found, token{kind: link, text: m[0]})
		}
	}
	return found
}

func dotTouchesUnspaced(text string) bool {
	for before, after, ok := strings.Cut(text, "."); ok; before, after, ok = strings.Cut(after, ".") {
		left, _ := utf8.DecodeLastRuneInString(before)
		right, _ := utf8.DecodeRuneInString(after)
		if isUnspaced(left) || isUnspaced(right) {
			return true
		}
	}
	return false
}
