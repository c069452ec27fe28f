package sensitive

import "strings"

const armorStart = "-----BEGIN "

// privateKey finds a PEM or PGP key to its last line, or as far as it goes if it is cut off.
func (s *scanner) privateKey(start int) int {
	const (
		keyLine = 20 // no word of prose is as long
		maxGap  = 160
	)
	i, private := s.armorEnd(start)
	if !private {
		return 0
	}
	end := 0
	// Line breaks may be escaped, quoted or indented, and headers may come first.
	for last := i; i-last < maxGap && s.At(i) != 0; {
		if s.Has(i, "-----END ") {
			if stop, _ := s.armorEnd(i); stop > 0 {
				end = stop
				break
			}
		}
		if s.Has(i, armorStart) || s.S[i] == '[' {
			break
		}
		stop := s.span(i, base64Body, unbounded)
		if stop-i >= keyLine || end > 0 && i-end <= 2 && stop > i && s.S[stop-1] == '=' {
			end, last = stop, stop
		}
		i = max(stop, i+1)
	}
	if end == 0 {
		return 0
	}
	return s.emit(Secret, "private-key", start, end)
}

// armorEnd returns the end of a line such as -----BEGIN RSA PRIVATE KEY-----, or 0.
func (s *scanner) armorEnd(i int) (end int, private bool) {
	const dashes = "-----"
	end = s.span(i+len(dashes), upper|digit|blank, 48)
	if !s.Has(end, dashes) {
		return 0, false
	}
	return end + len(dashes), strings.Contains(s.S[i:end], "PRIVATE KEY")
}
