// Package duration is a length of time as people write it: "90s", "24h", "7d".
package duration

import (
	"errors"
	"math"
	"strings"
	"time"
)

// Duration reads and writes itself as text. It is never negative.
type Duration time.Duration

var errSyntax = errors.New("not a duration such as 30s, 15m, 24h or 7d")

// Parse reads Go's syntax for a duration, or a number of days.
func Parse(text string) (time.Duration, error) {
	scale := time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok && !strings.ContainsAny(days, "hms") {
		text, scale = days+"h", 24
	}
	d, err := time.ParseDuration(text)
	if err != nil || d < 0 || d > math.MaxInt64/scale {
		return 0, errSyntax
	}
	return d * scale, nil
}

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := Parse(string(text))
	*d = Duration(parsed)
	return err
}
