// Package sensitive finds secrets and personal data in text.
package sensitive

import (
	"strings"
	"unicode"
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

// Types lists the types that are found without configuration.
var Types = []string{Secret, Email, Phone, Card, IBAN, SSN, ChineseID, NationalID, Passport, DriverLicense, Plate, IP}

// Match is a sensitive value at text[Start:End].
type Match struct {
	Type, Rule string
	Start, End int
}

// Canonical returns the form in which two spellings of one value are equal.
func Canonical(kind, value string) string {
	switch kind {
	case Email, IP:
		return strings.ToLower(value)
	case Phone, Card, IBAN, SSN, ChineseID, NationalID, Passport, DriverLicense, Plate:
		return strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToUpper(r)
			}
			return -1
		}, value)
	}
	return value
}
