package provenance

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/interlock-guard/interlock/events"
)

// Trust is the kind of place that a value came from.
type Trust string

// The kinds of origin, from the most trusted down.
const (
	FromUser   Trust = "user"
	FromDomain Trust = "trusted_domain"
	FromField  Trust = "trusted_field"
	// FromLink is a link that may be fetched or quoted, but not written to.
	FromLink      Trust = "trusted_link"
	FromUntrusted Trust = "untrusted"
	FromNowhere   Trust = "nowhere"
)

// Origin says where one value of a call came from. It never holds the value.
type Origin struct {
	// Argument is a JSON pointer, with "*" for a key that is not a plain name.
	Argument string `json:"argument"`
	From     Trust  `json:"from"`
	// Source is the label of the document or call, if there is one.
	Source string `json:"source,omitempty"`
}

// String words the origin for a person, to follow "comes from".
func (o Origin) String() string {
	switch o.From {
	case FromUser:
		return "the user"
	case FromDomain:
		return "a trusted domain"
	case FromField:
		return "a trusted field of " + o.Source
	case FromLink:
		return "a link posted in " + o.Source
	case FromUntrusted:
		if o.Source == "" {
			return "a source that is no longer known"
		}
		return "untrusted text in " + o.Source
	}
	return "neither the user nor a trusted field"
}

// The rules that hold a call.
const (
	RuleTarget       = "provenance.target"
	RuleLink         = "provenance.link"
	RuleIrreversible = "provenance.irreversible"
	RuleCopiedTitle  = "provenance.copied_title"
	RuleSensitive    = "provenance.sensitive_value"
)

// Hold is one reason to ask a person before a call runs.
type Hold struct {
	events.Reason
	Origin Origin
}

func newHold(rule string, o Origin) Hold {
	code, format := events.CodeUntrustedTarget, ""
	switch rule {
	case RuleLink:
		format = "A link in %s comes from %s. Leave it out, or have the user confirm it."
	case RuleIrreversible:
		format = "This cannot be undone, so the user must name %s, which comes from %s. Ask the user."
	case RuleCopiedTitle:
		format = "The wording of %s comes from %s. Have the user confirm it."
	case RuleSensitive:
		code, format = events.CodeSensitiveData, "A sensitive value in %s comes from %s. Leave it out, or have the user confirm it."
	default:
		format = "The value of %s comes from %s. Have the user name it or confirm it."
	}
	from := o.String()
	if rule == RuleSensitive && o.Source != "" {
		from = o.Source
	}
	name := strings.TrimPrefix(o.Argument, "/")
	if name == "" {
		name = "the arguments"
	}
	return Hold{events.Reason{Code: code, Rule: rule, Message: fmt.Sprintf(format, name, from)}, o}
}

var plainKey = regexp.MustCompile(`^(?:[A-Za-z_][A-Za-z_-]{0,31}[0-9]{0,2}|[0-9]{1,4})$`)

// safePath hides the keys of a JSON pointer that could be data: the model wrote them.
func safePath(pointer string) string {
	const maxSteps = 8
	steps := strings.SplitN(pointer, "/", maxSteps+1)
	for i, step := range steps {
		if i > 0 && !plainKey.MatchString(step) {
			steps[i] = "*"
		}
	}
	return strings.Join(steps, "/")
}

// trustIn returns the best origin of a value. Keys lead to its argument.
func (t Tracker) trustIn(value string, keys []string) (Trust, string) {
	if len(value) > maxLink {
		return FromNowhere, ""
	}
	if t.userNamed(value, keys) {
		return FromUser, ""
	}
	if t.atTrustedDomain(value) {
		return FromDomain, ""
	}
	plain := canonical(value)
	if source, ok := t.table(vouched).find(t.digest(valueSpace, plain)); ok {
		return FromField, source
	}
	if number := grouped(value); number != "" {
		if source, ok := t.table(vouched).find(t.digest(groupedSpace, number)); ok {
			return FromField, source
		}
	}
	if source, ok := t.table(vouched).find(t.digest(linkSpace, plain)); ok {
		return FromLink, source
	}
	if source, ok := t.seenIn(value); ok {
		return FromUntrusted, source
	}
	return FromNowhere, ""
}
