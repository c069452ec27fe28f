package sensitive

import "regexp"

var forms = regexp.MustCompile(`(?i:password|secret|token|api_key)"?\s*[=:]\s*"?([^\s"\[]+)|\b((?:sk-|ghp_|AKIA)[\w-]{16,})|([\w.+-]+@[\w-]+(?:\.[\w-]+)+)|\b(\d{17}[\dXx])\b|\b(\d{4}(?:[ -]?\d{4}){3})\b|(\b1[3-9]\d[ -]?\d{4}[ -]?\d{4}|\+\d[\d -]{7,16}\d)\b`)

// Find returns the sensitive values in text, sorted and not overlapping.
func Find(text string) []Match {
	var found []Match
	for _, m := range forms.FindAllStringSubmatchIndex(text, -1) {
		for i, kind := range []string{Secret, Secret, Email, ChineseID, Card, Phone} {
			if m[2*i+2] >= 0 {
				found = append(found, Match{kind, "form", m[2*i+2], m[2*i+3]})
			}
		}
	}
	return found
}
