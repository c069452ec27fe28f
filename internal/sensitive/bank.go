package sensitive

import (
	"strconv"
	"strings"
)

func (s *scanner) isCard(f *figure) bool {
	n, mark := len(f.digits), f.mark()
	if n < 12 || n > 19 || mark == '?' || mark == '/' {
		return false
	}
	switch f.shape() {
	case 0x04040404, 0x0404040403, 0x040605, 0x040604, 0x04040403, 0x060D, 0x04040405, 0x04040407:
	case 0x040404, 0x04040401, 0x04040402, 0x0404040401, 0x0404040402, 0x0808:
		return s.Cue == cueCard && luhn(f.digits)
	default:
		if mark != 0 {
			return false
		}
	}
	if !luhn(f.digits) {
		// A mistyped card is still most of a card. Three digits after four groups are its security code.
		return s.cued(cueCard, adjacent) && n >= 15 && f.shape() != 0x0404040403
	}
	if s.Cue == cueCard {
		return true
	}
	// One in ten order numbers passes the check digit.
	return f.hasIssuer() && (mark != 0 || !s.labelled())
}

// hasIssuer reports whether a card network issues numbers of this prefix and length.
func (f *figure) hasIssuer() bool {
	two, four := f.value(0, 2), f.value(0, 4)
	switch len(f.digits) {
	case 13:
		return two/10 == 4 && two < 45 // from 45 on are Japan's bar codes
	case 14:
		return two == 30 || two == 36 || two == 38 || two == 39
	case 15:
		return two == 34 || two == 37 || four == 1800 || four == 2131
	case 16:
		return two >= 40 && two <= 69 || two == 35 || two == 81 || two == 82 || four >= 2200 && four <= 2720
	case 17, 18:
		return two == 62
	case 19:
		return two/10 == 4 || two == 62 || two == 60 || two == 95
	}
	return false
}

func luhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		d := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// ibanLengths gives the length of an IBAN by its country.
var ibanLengths = func() map[[2]byte]int {
	const registry = `AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28
		EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IR26 IS26 IT27 JO30
		KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MA28 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24
		PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24
		XK20 YE30`
	lengths := map[[2]byte]int{}
	for entry := range strings.FieldsSeq(registry) {
		lengths[[2]byte{entry[0], entry[1]}], _ = strconv.Atoi(entry[2:])
	}
	return lengths
}()

func (s *scanner) iban(i int) int {
	if s.span(i, letter, 2) != i+2 || s.span(i+2, digit, 2) != i+4 {
		return 0
	}
	const shortest, longest = 15, 34
	want := ibanLengths[[2]byte{s.S[i] &^ 0x20, s.S[i+1] &^ 0x20}]
	end, size, rest := i+4, 4, 0
	for ; size < want; size++ {
		if c := s.At(end); c == ' ' || c == '-' {
			end++
		}
		if classes[s.At(end)]&alnum == 0 {
			break
		}
		rest = mod97(rest, s.S[end])
		end++
	}
	for _, c := range []byte(s.S[i : i+4]) {
		rest = mod97(rest, c)
	}
	if size == want && rest == 1 && classes[s.At(end)]&alnum == 0 {
		return s.emit(IBAN, "iban", i, end)
	}
	if classes[s.S[i]]&upper == 0 {
		return 0
	}
	if s.recall(i); !s.cued(cueIBAN, inReach) {
		return 0
	}
	if end, size = s.capitalGroups(i, longest); size >= shortest {
		return s.emit(IBAN, "iban-context", i, end)
	}
	return 0
}

func mod97(rest int, c byte) int {
	if c <= '9' {
		return (rest*10 + int(c-'0')) % 97
	}
	return (rest*100 + int(c&^0x20-'A') + 10) % 97
}
