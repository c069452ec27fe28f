package sensitive

// phoneRule names the rule by which the figure, which ends at end, is a phone number.
func (s *scanner) phoneRule(f *figure, end int) string {
	if len(f.digits) > 17 || f.runsOn() {
		return ""
	}
	switch {
	case f.plus && f.isInternational(0):
		return "phone-international"
	case f.plus && (!s.cued(cuePhone, adjacent) || len(f.digits) > 10):
		return ""
	case s.labelled() || f.startsWithDate():
		return ""
	case f.isChineseMobile():
		return "phone-cn"
	case f.isNorthAmerican():
		return "phone-nanp"
	case s.Cue.namesDocument() && s.Age <= near:
		return ""
	case !s.AfterNumber && f.isNational():
		return "phone-national"
	case s.isCuedPhone(f, end):
		return "phone-context"
	}
	return ""
}

// runsOn reports whether the last group is the next thing on the line, and not
// a part of the number.
func (f *figure) runsOn() bool {
	n := len(f.groups)
	if n < 2 {
		return false
	}
	last, before := f.groups[n-1], f.groups[n-2]
	if last.mark == '/' {
		return len(f.digits)-last.size > 6
	}
	return last.mark == ' ' && (before.size >= 8 || n > 2 && before.mark != ' ' && len(f.digits)-last.size >= 10)
}

// longestNumber is the most digits that a number has, with its country code, where that is commonly less than 15.
var longestNumber = map[int]int{1: 11, 7: 11, 31: 11, 33: 11, 34: 11, 41: 11, 44: 12, 61: 11, 65: 10, 81: 12, 86: 13, 91: 12}

// isInternational judges the digits from the country code on.
func (f *figure) isInternational(from int) bool {
	n := len(f.digits) - from
	for _, g := range f.groups[1:] {
		if g.bracketed && g.size == 1 {
			n-- // the trunk prefix in +44 (0)20
		}
	}
	if n < 8 || n > 15 || f.digits[from] == '0' || f.digits[from] == '1' && n < 11 || f.isDecimal() {
		return false
	}
	// A short group past a complete number belongs to what follows.
	last := f.groups[len(f.groups)-1]
	longest := max(longestNumber[f.value(from, from+1)], longestNumber[f.value(from, from+2)])
	return longest == 0 || last.mark != ' ' || n-last.size < longest
}

func (f *figure) isDecimal() bool {
	return len(f.groups) == 2 && f.groups[1].mark == '.' && (f.groups[0].size > 3 || f.groups[1].size < 9)
}

func (f *figure) isChineseMobile() bool {
	from := 0
	switch f.shape() {
	case 0x0B, 0x030404, 0x0308, 0x0704:
	case 0x0D, 0x020B, 0x02030404:
		if from = 2; f.value(0, 2) != 86 {
			return false
		}
	default:
		return false
	}
	return f.digits[from] == '1' && f.digits[from+1] >= '3' && !f.isDecimal()
}

func (f *figure) isNorthAmerican() bool {
	g := f.groups
	switch f.shape() {
	case 0x030304:
		return g[0].bracketed || g[2].mark != '/' && (g[2].mark != ' ' || f.digits[0] >= '2' && f.digits[3] >= '2')
	case 0x01030304:
		return f.digits[0] == '1'
	case 0x0307:
		return g[0].bracketed
	}
	return false
}

// isNational knows numbers with a trunk prefix or a bracketed area code, as most countries write them.
func (f *figure) isNational() bool {
	n, first, last := len(f.digits), f.groups[0], f.groups[len(f.groups)-1]
	switch {
	case len(f.groups) == 1:
		return n == 11 && f.value(0, 2) == 7 // a British mobile
	case last.size < 2 || f.isDecimal():
		return false
	case f.endsInPairs():
		return true
	case f.value(0, 2) == 0:
		return n >= 11 && f.shape() != 0x04040404 && f.shape() != 0x040404 && f.isInternational(2)
	case first.bracketed:
		isYear := first.size == 4 && f.digits[0] != '0'
		return n >= 9 && n <= 12 && first.size >= 2 && !isYear
	}
	return f.digits[0] == '0' && first.size >= 2 && first.size <= 6 && (n >= 10 || n == 9 && len(f.groups) > 3) && n <= 12 && f.shape() != 0x040404
}

// endsInPairs knows the 123 45 67 of eastern and southern Europe, which no amount looks like.
func (f *figure) endsInPairs() bool {
	switch f.shape() {
	case 0x02030202, 0x03020202, 0x03030202:
		return f.mark() == ' ' || f.mark() == '-'
	}
	return f.shape() == 0x0103030202 && f.groups[1].bracketed
}

// isCuedPhone takes nearly any grouping, if the words around say that it is a phone.
func (s *scanner) isCuedPhone(f *figure, end int) bool {
	n, bare := len(f.digits), len(f.groups) == 1
	if n > 15 || f.isDecimal() || f.isYears() {
		return false
	}
	if s.cued(cuePhone, adjacent) {
		return true
	}
	isTime := bare && (n == 10 || n == 13) && f.digits[0] == '1'
	if isTime || f.isThousands() || s.AfterNumber {
		return false
	}
	if s.Cue == cuePhone || s.Cue == cueCall {
		isDay := n == 8 && isDate(f.value(0, 4), f.value(4, 6), f.value(6, 8))
		return n <= 13 && (!bare || n >= 10 || s.Age <= near && !isDay)
	}
	return (!bare || n >= 10) && s.phoneWordAt(end)
}

func (f *figure) isYears() bool {
	return f.shape() == 0x0404 && isDate(f.value(0, 4), 1, 1) && isDate(f.value(4, 8), 1, 1)
}

func (f *figure) isThousands() bool {
	shape, n := f.shape(), len(f.digits)
	return shape == 0x010303 || shape == 0x020303 || shape&0xFF == 3 && f.value(n-3, n) == 0
}

// phoneWordAt reports whether the line goes on as in a signature: "(mobile)", "fax".
func (s *scanner) phoneWordAt(i int) bool {
	i = s.span(i, blank|hyphen, 3)
	if s.At(i) == '(' {
		i++
	}
	end := s.span(i, letter, longestWord)
	if c := s.At(end); end == i || c != 0 && c != ')' && c != '\n' && c != '\r' && c != ',' {
		return false
	}
	w := lookUp(s.S[i:end])
	return w != nil && (w.cue == cuePhone || w.text == "office" || w.text == "home" || w.text == "work")
}

// extension returns the end of an extension such as "x12" or " ext. 12" at i, or i.
func (s *scanner) extension(i int) int {
	for _, mark := range [...]string{"x", " x", " ext. ", " ext.", " ext ", "转"} {
		if s.Has(i, mark) {
			if end := s.span(i+len(mark), digit, 6); end > i+len(mark) && s.endsValue(end) {
				return end
			}
		}
	}
	return i
}
