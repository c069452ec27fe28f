// Package sensitive finds secrets and personal data in text, whole or in pieces.
//
// A value is known by its form, by its check digits, and by the words before it,
// which can also say that a number is harmless. What is found is defined by the
// scanner's steps, taken one after another from left to right. For speed it takes
// only those near a sign of a value (skim.go, signs.go), and reads the words before
// one when it needs them (recall.go). A test holds the two ways to the same result.
package sensitive

import (
	"strings"
	"unicode"

	"github.com/interlock-guard/interlock/internal/normal"
)

// The types of value that are found without configuration.
const (
	Secret        = "SECRET"
	Email         = "EMAIL_ADDRESS"
	Phone         = "PHONE_NUMBER"
	Card          = "CREDIT_CARD"
	IBAN          = "IBAN_CODE"
	SSN           = "US_SSN"
	ChineseID     = "CN_ID"
	NationalID    = "NATIONAL_ID"
	Passport      = "PASSPORT"
	DriverLicense = "DRIVER_LICENSE"
	Plate         = "LICENSE_PLATE"
	IP            = "IP_ADDRESS"
)

var builtIn = []string{Secret, Email, Phone, Card, IBAN, SSN, ChineseID, NationalID, Passport, DriverLicense, Plate, IP}

// Match is a sensitive value at text[Start:End].
type Match struct {
	Type, Rule string
	Start, End int
}

// Canonical returns the form in which two spellings of one value are equal.
func Canonical(kind, value string) string {
	switch kind {
	case Email, IP:
		// Not folded: an address with a look-alike letter is another address.
		return strings.ToLower(value)
	case Phone:
		return canonicalPhone(compact(strings.Replace(value, "(0)", "", 1)))
	case Card, IBAN, SSN, ChineseID, NationalID, Passport, DriverLicense, Plate:
		return compact(value)
	}
	return value
}

func compact(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToUpper(r)
		}
		return -1
	}, normal.Fold(value).Text)
}

// canonicalPhone drops the prefix for calls abroad, and the country codes of
// China and North America, where people leave them out as often as not.
func canonicalPhone(digits string) string {
	digits = strings.TrimPrefix(digits, "00")
	switch {
	case len(digits) == 13 && strings.HasPrefix(digits, "861"):
		digits = digits[2:]
		fallthrough
	case len(digits) == 11 && digits[0] == '1':
		return digits
	case len(digits) == 10 && digits[0] >= '2':
		return "1" + digits
	}
	return digits
}
