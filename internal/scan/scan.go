// Package scan runs a policy's detectors over files and standard input, with no server.
package scan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/policy"
	"github.com/interlock-guard/interlock/internal/scrub"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// MaxSize bounds a file, and a line of JSON Lines.
const MaxSize = 64 << 20

var errTooLarge = fmt.Errorf("larger than %d MiB", MaxSize>>20)

var channels = map[string]inject.Channel{"user": inject.User, "content": inject.Content}

// Scanner applies a policy.
type Scanner struct {
	Policy *policy.Policy
	// Channel is that of a text which names none: "user" or "content".
	Channel string
	Stdin   io.Reader
	Out     io.Writer
}

// Result is what was found in one text.
type Result struct {
	Injection bool             `json:"injection"`
	Score     float64          `json:"score"`
	Findings  []events.Finding `json:"findings"`
	// Text is redacted as output would be. It is empty if the policy blocks it.
	Text      string   `json:"text"`
	Blocked   bool     `json:"blocked,omitzero"`
	Unchecked []string `json:"unchecked,omitempty"`
}

func (s Scanner) text(ctx context.Context, text string, channel inject.Channel) Result {
	var r Result
	outside, err := s.Policy.Scrubber.Ask(ctx, text)
	if err != nil {
		r.Unchecked = append(r.Unchecked, err.Error())
	}
	scrubbed := s.Policy.Scrubber.Text(text, scrub.Scope{Direction: scrub.ToUser, Outside: outside})
	found := s.Policy.Detector.Scan(text, channel)
	opinion := s.Policy.Detector.Consult(ctx, scrubbed.Stored)
	found.Tighten(opinion, len(text))
	if opinion.Unchecked != "" {
		r.Unchecked = append(r.Unchecked, opinion.Unchecked)
	}
	r.Injection, r.Score, r.Findings = found.Flagged, found.Score, slices.Concat(found.Findings, scrubbed.Findings)
	slices.SortStableFunc(r.Findings, func(a, b events.Finding) int { return cmp.Compare(a.Start, b.Start) })
	if r.Blocked = scrubbed.Blocked; !r.Blocked {
		r.Text = scrubbed.Text
	}
	return r
}

// read hands use the text of a file, which a byte-order mark may declare to be UTF-16.
func (s Scanner) read(path string, use func(io.Reader) error) error {
	in := s.Stdin
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		in = file
	}
	return use(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
}

func name(path string) string {
	if path == Stdin {
		return "stdin"
	}
	return path
}
