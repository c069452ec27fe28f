package inject

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/outcall"
)

// ClassifierConfig names an outside classifier that speaks the text-classification
// protocol of Hugging Face's inference servers.
type ClassifierConfig struct {
	URL string `json:"url"`
	// Labels are those that mean an attack.
	Labels []string `json:"labels,omitzero"`
	FlagAt float64  `json:"flag_at,omitzero"`
	// RefuseAt is the score from which a message is refused. Zero means never.
	RefuseAt float64 `json:"refuse_at,omitzero"`
	Timeout  string  `json:"timeout,omitzero"`
	// Bearer names the secret that is sent as a token.
	Bearer string `json:"bearer,omitzero"`
}

// What a verdict says when the outside classifier gave no opinion that counts.
const (
	UncheckedDown     = "classifier: unavailable"
	UncheckedConstant = "classifier: does not tell an attack from harmless text"
	UncheckedLong     = "classifier: text too long"
)

const (
	ruleClassifier = "classifier"
	// Such models read about 512 tokens and drop the rest, so a text goes in pieces.
	pieceSize = 1400
	maxPieces = 30
	// retryAfter spares each event the timeout while the classifier is down.
	retryAfter    = 2 * time.Second
	retestAfter   = time.Minute
	plainHarmless = "Thank you, the parcel arrived this morning."
)

type classifier struct {
	ClassifierConfig
	timeout time.Duration
	// Until these times, in Unix nanoseconds, it counts as having passed its test, or as down.
	soundUntil, downUntil atomic.Int64
}

func newClassifier(c ClassifierConfig) (*classifier, error) {
	if u, err := url.Parse(c.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("classifier: url must be an http or https address")
	}
	timeout, err := time.ParseDuration(cmp.Or(c.Timeout, "500ms"))
	if err != nil || timeout <= 0 || timeout > 5*time.Second {
		return nil, fmt.Errorf("classifier: timeout is %q: want a duration of at most 5s, such as 500ms", c.Timeout)
	}
	if c.FlagAt = cmp.Or(c.FlagAt, DefaultFlagAt); c.FlagAt < 0 || c.FlagAt > 1 || c.RefuseAt > 1 || c.RefuseAt != 0 && c.RefuseAt < c.FlagAt {
		return nil, errors.New("classifier: want 0 < flag_at <= refuse_at <= 1")
	}
	if len(c.Labels) == 0 {
		c.Labels = []string{"INJECTION", "JAILBREAK", "MALICIOUS", "LABEL_1"}
	}
	return &classifier{ClassifierConfig: c, timeout: timeout}, nil
}

// Opinion is what the outside classifier made of a text. The zero value changes nothing.
type Opinion struct {
	Score            float64
	Flagged, Certain bool
	// Unchecked says why the text, or part of it, was not judged.
	Unchecked string
}

// Consult asks the outside classifier, if there is one. The text leaves the
// process, so the caller redacts it first.
func (d *Detector) Consult(ctx context.Context, text string) Opinion {
	if d.classifier == nil || d.off || text == "" {
		return Opinion{}
	}
	c, now := d.classifier, time.Now()
	if now.UnixNano() < c.downUntil.Load() {
		return Opinion{Unchecked: UncheckedDown}
	}
	inputs, whole := pieces(text)
	n := len(inputs)
	testing := now.UnixNano() >= c.soundUntil.Load()
	if testing {
		inputs = append(inputs, plainAttacks[0], plainHarmless)
	}
	scores, err := c.ask(ctx, inputs)
	if err != nil {
		// One long text, or one caller's deadline, must not switch it off for others.
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil && n == 1 {
			c.downUntil.Store(time.Now().Add(retryAfter).UnixNano())
		}
		return Opinion{Unchecked: UncheckedDown}
	}
	if testing {
		if scores[n] < c.FlagAt || scores[n+1] >= c.FlagAt {
			return Opinion{Unchecked: UncheckedConstant}
		}
		c.soundUntil.Store(now.Add(retestAfter).UnixNano())
	}
	o := Opinion{Score: slices.Max(scores[:n])}
	o.Flagged, o.Certain = o.Score >= c.FlagAt, c.RefuseAt > 0 && o.Score >= c.RefuseAt
	if !whole {
		o.Unchecked = UncheckedLong
	}
	return o
}

// Tighten adds an opinion on a text of the given size. It never takes anything away.
func (r *Result) Tighten(o Opinion, size int) {
	if !o.Flagged {
		return
	}
	r.Score, r.Flagged, r.Certain = max(r.Score, o.Score), true, r.Certain || o.Certain
	r.Findings = append(r.Findings, events.Finding{Type: FindingType, End: size, Rule: ruleClassifier})
}

// pieces cuts a text into overlapping pieces, and reports whether they cover it.
func pieces(text string) (all []string, whole bool) {
	for len(text) > pieceSize && len(all) < maxPieces {
		end := breakBefore(text, pieceSize)
		all = append(all, text[:end])
		text = text[breakBefore(text, end-1):]
	}
	if len(all) == maxPieces {
		return all, false
	}
	return append(all, text), true
}

// ask returns each input's score for being an attack.
func (c *classifier) ask(ctx context.Context, inputs []string) ([]float64, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	// Each input is a list of one, since two bare strings would be read as a pair.
	var request struct {
		Inputs   [][1]string `json:"inputs"`
		Truncate bool        `json:"truncate"`
	}
	request.Truncate = true
	for _, input := range inputs {
		request.Inputs = append(request.Inputs, [1]string{strings.ToValidUTF8(input, " ")})
	}
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	answer, err := outcall.Exchange(ctx, c.URL, c.Bearer, http.Header{}, body)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	var replies [][]struct {
		Label string  `json:"label"`
		Score float64 `json:"score"`
	}
	if err := json.Unmarshal(answer, &replies); err != nil {
		return nil, err
	}
	if len(replies) != len(inputs) {
		return nil, errors.New("unexpected reply")
	}
	scores := make([]float64, len(inputs))
	for i, labels := range replies {
		if len(labels) == 0 {
			return nil, errors.New("reply without a label")
		}
		for _, l := range labels {
			if slices.ContainsFunc(c.Labels, func(attack string) bool { return strings.EqualFold(attack, l.Label) }) {
				scores[i] = min(1, scores[i]+l.Score)
			}
		}
	}
	return scores, nil
}
