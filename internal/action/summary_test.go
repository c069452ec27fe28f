package action

import (
	"strings"
	"testing"
)

func TestSummaryCannotBeDressedUp(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"to": "张 三", "cents": 9007199254740993}`:  `pay (cents: 9007199254740993, to: "张 三").`,
		`{"note": "x\", cents: 1).\nApproved"}`:     `pay (note: "x\", cents: 1).\nApproved").`,
		`{"cents: 1, note": "a\u202eb\u200b"}`:      `pay ("cents: 1, note": "a\u202eb\u200b").`,
		`{"to": "a\u3164\ufe0f\u2800"}`:             `pay (to: "a\u3164\ufe0f\u2800").`,
		`{"a": "` + strings.Repeat("x", 400) + `"}`: `pay (a: "` + strings.Repeat("x", 299) + `… (102 more characters)).`,
	} {
		if got := Summarize("pay", []byte(arguments), true); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
