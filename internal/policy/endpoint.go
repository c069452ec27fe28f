package policy

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/interlock-guard/interlock/internal/jsonv"
	"github.com/interlock-guard/interlock/internal/yamlv"
)

// Endpoint is an address that the operator wrote. It may be private.
type Endpoint struct {
	URL string `json:"url"`
	// Bearer names the secret that is sent as a token.
	Bearer string `json:"bearer"`
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

// Expand fills in the placeholders. A value stays one piece of the path or the
// query, whatever it holds.
func (e *Endpoint) Expand(value func(name string) string) (address string, err error) {
	address = placeholder.ReplaceAllStringFunc(e.URL, func(slot string) string {
		v := value(strings.Trim(slot, "{}"))
		// Servers resolve dot segments, some even after undoing the escapes.
		for segment := range strings.SplitSeq(strings.ReplaceAll(v, `\`, "/"), "/") {
			if v == "" || segment == "." || segment == ".." {
				err = fmt.Errorf("%s is missing, or cannot be part of an address", slot)
			}
		}
		return strings.ReplaceAll(url.QueryEscape(v), "+", "%20")
	})
	return address, err
}

// ExpandArguments fills in the placeholders from a call's arguments.
func (e *Endpoint) ExpandArguments(arguments map[string]any) (string, error) {
	return e.Expand(func(name string) string {
		if value := arguments[name]; value != nil {
			return jsonv.Text(value)
		}
		return ""
	})
}

// endpoint checks an address and returns the names of its placeholders.
func (c *compiler) endpoint(at yamlv.Path, e *Endpoint) []string {
	// A placeholder in the host would let a model choose whom we ask.
	u, err := url.Parse(e.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		c.Fail(at.In("url"), "must be an http or https address, with {placeholders} only in its path or query")
	}
	var names []string
	for _, slot := range placeholder.FindAllString(e.URL, -1) {
		names = append(names, strings.Trim(slot, "{}"))
	}
	return names
}
