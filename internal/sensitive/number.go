package sensitive

const (
	maxGroups = 8
	maxDigits = 21
	minDigits = 7
)

// figure is digits in groups, as people write cards, phones and ids.
type figure struct {
	plus   bool
	digits []byte
	groups []group
}

type group struct {
	size int
	// mark stands between this group and the one before.
	mark      byte
	bracketed bool
	end       int
}

// shape packs the sizes of the groups, a byte each: 0x030304 is 555-010-0199.
func (f *figure) shape() (packed uint64) {
	for _, g := range f.groups {
		packed = packed<<8 | uint64(g.size)
	}
	return packed
}

// mark returns the one mark between all groups, 0 for a single group, or '?' for a mix.
func (f *figure) mark() (mark byte) {
	for _, g := range f.groups[1:] {
		if mark != 0 && g.mark != mark {
			return '?'
		}
		mark = g.mark
	}
	return mark
}

// value returns digits[from:to] as a number.
func (f *figure) value(from, to int) int { return decimal(f.digits[from:to]) }

func decimal[T string | []byte](digits T) (n int) {
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

// number finds the longest value with a known form that starts at i.
func (s *scanner) number(i int) int {
	var (
		digits [maxDigits]byte
		groups [maxGroups]group
	)
	f := figure{plus: s.S[i] == '+'}
	d, g := s.readFigure(i, &digits, &groups)
	f.digits, f.groups = digits[:d], groups[:g]
	plain := classes[s.S[i]]&digit != 0
	dotted := plain && g >= 4 && groups[1].mark == '.'
	if d < minDigits && !dotted || plain && f.startsWithDate() {
		return 0
	}
	if s.recall(i); dotted {
		if next := s.ipv4(i, figure{digits: f.digits, groups: groups[:4]}); next > 0 {
			return next
		}
	}
	for len(f.digits) >= minDigits {
		last := f.groups[len(f.groups)-1]
		if next := s.classify(i, last.end, &f); next > 0 {
			return next
		}
		f.digits, f.groups = f.digits[:len(f.digits)-last.size], f.groups[:len(f.groups)-1]
	}
	return 0
}

// readFigure fills digits and groups from the text at i, and returns how many of each.
func (s *scanner) readFigure(i int, digits *[maxDigits]byte, groups *[maxGroups]group) (d, g int) {
	if s.S[i] == '+' {
		i++
	}
	for mark := byte(0); g < maxGroups; {
		bracketed := s.At(i) == '('
		if bracketed {
			if i++; g == 0 && s.At(i) == '+' {
				i++
			}
		}
		end := s.span(i, digit, maxDigits+1)
		if end == i || d+end-i > maxDigits || bracketed && (end-i > 5 || s.At(end) != ')') {
			break
		}
		d += copy(digits[d:], s.S[i:end])
		groups[g] = group{size: end - i, mark: mark, bracketed: bracketed, end: end}
		g++
		if i, mark = end, ' '; bracketed {
			i++
		}
		switch c := s.At(i); {
		case c == ' ' && s.Has(i, " - ") && d <= 6:
			i, mark = i+3, '-'
		case c == ' ' || c == '-' || c == '.' || c == '/':
			i, mark = i+1, c
		case !bracketed && c != '(':
			return d, g
		}
	}
	return d, g
}

// classify judges the figure at text[i:end].
func (s *scanner) classify(i, end int, f *figure) int {
	if f.groups[len(f.groups)-1].bracketed {
		return 0
	}
	plain := classes[s.S[i]]&digit != 0
	if plain && len(f.digits) == 17 && s.At(end)|0x20 == 'x' && s.endsValue(end+1) && s.isChineseID(f, 'X') {
		return s.emit(ChineseID, "cn-id", i, end+1)
	}
	if plain && s.endsValue(end) {
		switch {
		case len(f.digits) == 18 && s.isChineseID(f, f.digits[17]), s.isOldChineseID(f):
			return s.emit(ChineseID, "cn-id", i, end)
		case s.isCard(f):
			return s.emit(Card, "card", i, end)
		case s.isSSN(f):
			return s.emit(SSN, "us-ssn", i, end)
		case isCPF(f):
			return s.emit(NationalID, "br-cpf", i, end)
		}
	}
	f.plus = f.plus || s.Has(i, "(+")
	if end = s.extension(end); s.endsValue(end) {
		if rule := s.phoneRule(f, end); rule != "" {
			return s.emit(Phone, rule, i, end)
		}
	}
	return 0
}

// endsValue reports whether nothing at i makes the value before it part of a longer one.
func (s *scanner) endsValue(i int) bool {
	switch c := s.At(i); c {
	case '-', '_':
		return classes[s.At(i+1)]&alnum == 0
	case '.':
		return classes[s.At(i+1)]&digit == 0
	default:
		// In chat a word may follow with no space; a unit or the rest of a hash is no word.
		end := s.span(i, lower, longestWord)
		return classes[s.At(end)]&wordByte == 0 && (end == i || end-i > 2 && !only(s.S[i:end], hexDigit))
	}
}

// labelled reports whether the value comes right after a word such as "order".
func (s *scanner) labelled() bool { return s.cued(cueLabel, adjacent) || s.cued(cueVersion, adjacent) }

// startsWithDate reports whether the figure starts like 2024-05-17 or 17.05.2024.
func (f *figure) startsWithDate() bool {
	g := f.groups
	if len(g) < 3 || g[1].mark != g[2].mark || g[1].size > 2 {
		return false
	}
	a, b := g[0].size, g[0].size+g[1].size
	c := b + g[2].size
	switch {
	case a == 4 && g[2].size <= 2:
		return isDate(f.value(0, a), f.value(a, b), f.value(b, c))
	case a <= 2 && g[2].size == 4:
		return isDate(f.value(b, c), f.value(a, b), f.value(0, a)) || isDate(f.value(b, c), f.value(0, a), f.value(a, b))
	}
	return false
}

func isDate(year, month, day int) bool {
	return year >= 1900 && year < 2100 && month >= 1 && month <= 12 && day >= 1 && day <= 31
}
