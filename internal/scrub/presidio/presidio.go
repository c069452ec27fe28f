// Package presidio asks a Presidio analyzer for the personal data that has no
// form, such as names and street addresses.
package presidio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/internal/sensitive"
)

const (
	defaultTimeout  = time.Second
	defaultMinScore = 0.5
	// rest spares each event the timeout while the analyzer does not answer.
	rest      = 2 * time.Second
	maxAnswer = 8 << 20
)

// Config is the policy's description of an analyzer.
type Config struct {
	// URL is that of the analyze route.
	URL      string   `json:"url"`
	Language string   `json:"language,omitempty"`
	Entities []string `json:"entities,omitempty"`
	MinScore float64  `json:"min_score,omitzero"`
	Timeout  string   `json:"timeout,omitempty"`
}

// Types returns the types that the analyzer is asked for.
func (c Config) Types() []string {
	if len(c.Entities) == 0 {
		return []string{"PERSON", "LOCATION"}
	}
	return c.Entities
}

// Client calls one analyzer.
type Client struct {
	cfg  Config
	http http.Client
	// downUntil is in Unix nanoseconds.
	downUntil atomic.Int64
}

// New checks cfg.
func New(cfg Config) (*Client, error) {
	if u, err := url.Parse(cfg.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("presidio.url: want an address such as http://presidio:3000/analyze")
	}
	timeout, err := time.ParseDuration(cmp.Or(cfg.Timeout, defaultTimeout.String()))
	if err != nil || timeout <= 0 {
		return nil, fmt.Errorf("presidio.timeout: %q is not a duration such as 500ms", cfg.Timeout)
	}
	// A redirect would take raw text to a host that the policy does not name.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{cfg: cfg, http: http.Client{Timeout: timeout, CheckRedirect: stay}}, nil
}

type request struct {
	Text     string   `json:"text"`
	Language string   `json:"language"`
	Entities []string `json:"entities"`
	MinScore float64  `json:"score_threshold"`
}

// entity has offsets in code points.
type entity struct {
	Type  string `json:"entity_type"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// Analyze returns what the analyzer finds in text, in no order. Its errors hold no content.
func (c *Client) Analyze(ctx context.Context, text string) ([]sensitive.Match, error) {
	entities, err := c.post(ctx, request{text, cmp.Or(c.cfg.Language, "en"), c.cfg.Types(), cmp.Or(c.cfg.MinScore, defaultMinScore)})
	if err != nil || len(entities) == 0 {
		return nil, err
	}
	var offsets []int
	for i := range text + " " {
		offsets = append(offsets, i)
	}
	var matches []sensitive.Match
	for _, e := range entities {
		if e.Start < 0 || e.Start >= e.End || e.End >= len(offsets) {
			return nil, errors.New("presidio: an entity lies outside the text")
		}
		if slices.Contains(c.cfg.Types(), e.Type) {
			matches = append(matches, sensitive.Match{Type: e.Type, Rule: sensitive.OutsideRule, Start: offsets[e.Start], End: offsets[e.End]})
		}
	}
	return matches, nil
}

func (c *Client) post(ctx context.Context, r request) ([]entity, error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, errors.New("presidio: the text is not UTF-8")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.cfg.URL, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("presidio: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	if time.Now().UnixNano() < c.downUntil.Load() {
		return nil, errors.New("presidio: it did not answer a moment ago")
	}
	resp, err := c.http.Do(req)
	if err != nil {
		if os.IsTimeout(err) {
			c.downUntil.Store(time.Now().Add(rest).UnixNano())
		}
		return nil, fmt.Errorf("presidio: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("presidio: status %d", resp.StatusCode)
	}
	var entities []entity
	if json.UnmarshalRead(io.LimitReader(resp.Body, maxAnswer), &entities) != nil || entities == nil {
		return nil, errors.New("presidio: the answer is not a list of entities")
	}
	return entities, nil
}
