package sensitive

import "strings"

// isChineseID judges a resident's number of 17 digits and a check character.
func (s *scanner) isChineseID(f *figure, check byte) bool {
	if mark := f.mark(); mark != 0 && (mark != ' ' && mark != '-' || f.groups[0].size != 6 && f.groups[0].size != 3) {
		return false
	}
	sum := 0
	for _, d := range f.digits[:17] {
		sum = (sum + int(d-'0')) * 2 % 11
	}
	plausible := isProvince(f.value(0, 2)) && isDate(f.value(6, 10), f.value(10, 12), f.value(12, 14))
	return plausible && (check == "10X98765432"[sum] || s.Cue == cueNational) || s.cued(cueNational, adjacent)
}

// isOldChineseID judges the 15 digits that were issued before 1999, which have no check digit.
func (s *scanner) isOldChineseID(f *figure) bool {
	return s.Cue == cueNational && f.shape() == 15 && isProvince(f.value(0, 2)) && isDate(1900, f.value(8, 10), f.value(10, 12))
}

func isProvince(code int) bool {
	// The highest province of each region.
	last := [10]int{1: 5, 2: 3, 3: 7, 4: 6, 5: 4, 6: 5, 7: 1, 8: 3}[code/10]
	return code == 50 || code%10 >= 1 && code%10 <= last
}

func (s *scanner) isSSN(f *figure) bool {
	if len(f.digits) != 9 || s.cued(cueNational, near) {
		return false
	}
	grouped := f.shape() == 0x030204
	if s.Cue == cueSSN {
		return grouped || len(f.groups) == 1 || s.Age == adjacent
	}
	area := f.value(0, 3)
	issued := area != 0 && area != 666 && area < 900 && f.value(3, 5) != 0 && f.value(5, 9) != 0
	return grouped && f.mark() == '-' && issued && !s.labelled() && !s.cued(cuePhone, adjacent)
}

// isCPF knows Brazil's 000.000.000-00, whose punctuation nothing else has.
func isCPF(f *figure) bool {
	return f.shape() == 0x03030302 && f.groups[1].mark == '.' && f.groups[2].mark == '.' && f.groups[3].mark == '-'
}

// documentForm describes numbers that only their cue tells from any other code.
type documentForm struct {
	kind, rule        string
	shortest, longest int
	digits            int
	reach             uint8
}

var documentForms = [...]documentForm{
	cueNational: {NationalID, "national-id-context", 7, 18, 5, near},
	cuePassport: {Passport, "passport-context", 6, 12, 3, inReach},
	cueLicense:  {DriverLicense, "driver-license-context", 5, 18, 3, near},
	cuePlate:    {Plate, "plate-context", 4, 9, 1, near},
}

// document finds the number of the document that the context names, from the token at text[i:tokenEnd].
func (s *scanner) document(i, tokenEnd int) int {
	form, token := documentForms[s.Cue], s.S[i:tokenEnd]
	if s.Age > form.reach || lookUp(token) != nil {
		return 0
	}
	end, size := s.capitalGroups(i, form.longest)
	if end < tokenEnd && only(token, alnum) && count(token, digit) >= 6 && len(token) <= form.longest {
		end, size = tokenEnd, len(token) // typed in lower case
	}
	value := s.S[i:end]
	digits := count(value, digit)
	switch {
	case end < tokenEnd || size < form.shortest || digits == 0 || digits < form.digits && s.Age > adjacent:
		return 0
	case digits == size && (s.Age > adjacent && (size < 8 || size > 10) || s.startsWithDate(i)):
		return 0
	case s.Cue == cueNational && size == 9 && digits == 8 && (value[0] == 'E' || value[0] == 'G'):
		form = documentForms[cuePassport] // Chinese forms call a passport an identity document too
	}
	return s.emit(form.kind, form.rule, i, end)
}

func (s *scanner) startsWithDate(i int) bool {
	var (
		digits [maxDigits]byte
		groups [maxGroups]group
	)
	d, g := s.readFigure(i, &digits, &groups)
	f := figure{digits: digits[:d], groups: groups[:g]}
	return f.startsWithDate() || f.isYears()
}

// capitalGroups reads groups of capitals and digits with one mark between them.
// It returns their end and their size without marks, which is at most limit.
func (s *scanner) capitalGroups(i, limit int) (end, size int) {
	for end = i; ; {
		groupEnd := s.span(i, upper|digit, limit+1)
		n := groupEnd - i
		if n == 0 || size+n > limit || classes[s.At(groupEnd)]&(wordByte|underscore) != 0 {
			return end, size
		}
		// After a space, letters alone are a word, unless the code is still short.
		if isWord := end < i && s.S[end] == ' ' && only(s.S[i:groupEnd], upper); isWord && size >= 6 && n != 4 && (n != 1 || s.Cue != cueNational || s.S[i] == 'I') {
			return end, size
		}
		end, size = groupEnd, size+n
		if c := s.At(end); c != ' ' && c != '-' && c != '.' {
			return end, size
		}
		i = end + 1
	}
}

// provinces are the characters that start a Chinese plate.
const provinces = "京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼"

func (s *scanner) chinesePlate(i int) int {
	city := i + len("京")
	province := s.S[i:city]
	if classes[s.At(city)]&upper == 0 || !strings.Contains(provinces, province) {
		return 0
	}
	serial := city + 1
	for _, mark := range [...]string{"·", "•", " ", "-", "."} {
		if s.Has(serial, mark) {
			serial += len(mark)
			break
		}
	}
	end := s.span(serial, upper|digit, 7)
	size, digits := end-serial, count(s.S[serial:end], digit)
	if size == 4 {
		for _, suffix := range [...]string{"挂", "学", "警", "港", "澳"} {
			if s.Has(end, suffix) {
				return s.emit(Plate, "plate-cn", i, end+len(suffix))
			}
		}
	}
	// "New" and "cloud" also stand before the names of products.
	isProduct := (province == "新" || province == "云") && digits < 3 && s.Cue != cuePlate
	if (size == 5 || size == 6 && digits >= 4) && !isProduct && classes[s.At(end)]&alnum == 0 {
		return s.emit(Plate, "plate-cn", i, end)
	}
	return 0
}
