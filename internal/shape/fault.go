package shape

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Fault is one way in which a value breaks its schema.
type Fault struct {
	// Path leads to the value. Its keys are the input's own.
	Path []string
	// Problem ends a sentence about the value, in the schema's words only.
	Problem string
	// Unknown are the keys that the schema does not allow, if that is the fault.
	Unknown []string
	// Allowed are the keys or the values that the schema would take.
	Allowed []string
}

func (f Fault) Error() string { return f.About("") }

// About words the fault for a value of the given name.
func (f Fault) About(name string) string {
	path := strings.Trim(name+"."+strings.Join(f.Path, "."), ".")
	return strings.TrimSpace(path + " " + f.Problem)
}

// maxFaults keeps the work on a value that is wrong throughout small.
const maxFaults = 100

func (s *Schema) faults(err error) []Fault {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return []Fault{{Problem: "cannot be checked against its schema"}}
	}
	var faults []Fault
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(faults) < maxFaults {
			faults = append(faults, s.fault(e))
		}
		for _, cause := range e.Causes {
			walk(cause)
		}
	}
	walk(invalid)
	slices.SortStableFunc(faults, func(a, b Fault) int {
		// An unknown key comes first: it is often the reason that another is missing.
		return cmp.Or(slices.Compare(a.Path, b.Path), len(b.Unknown)-len(a.Unknown))
	})
	return faults
}

func (s *Schema) fault(e *jsonschema.ValidationError) Fault {
	f := Fault{Path: e.InstanceLocation}
	switch k := e.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		f.Unknown, f.Allowed = k.Properties, s.keysAt(e.SchemaURL)
		f.Problem = "has an unknown key; it takes only: " + strings.Join(f.Allowed, ", ")
	case *kind.Enum:
		for _, want := range k.Want {
			f.Allowed = append(f.Allowed, fmt.Sprint(want))
		}
		f.Problem = "must be one of: " + strings.Join(f.Allowed, ", ")
	default:
		f.Problem = problem(k)
	}
	return f
}

var formatWords = map[string]string{
	"length-of-time": "length of time, such as 30s, 24h or 7d",
	"date-time":      "date-time, such as 2027-01-31T09:00:00Z or 2027-01-31T17:00:00+08:00",
}

func problem(k jsonschema.ErrorKind) string {
	switch k := k.(type) {
	case *kind.Required:
		return "lacks " + strings.Join(k.Missing, ", ")
	case *kind.Type:
		return "must be of type " + strings.Join(k.Want, " or ") + ", not " + k.Got
	case *kind.Const:
		return fmt.Sprint("must be ", k.Want)
	case *kind.Minimum:
		return "must be at least " + number(k.Want)
	case *kind.Maximum:
		return "must be at most " + number(k.Want)
	case *kind.ExclusiveMinimum:
		return "must be more than " + number(k.Want)
	case *kind.ExclusiveMaximum:
		return "must be less than " + number(k.Want)
	case *kind.MinLength:
		return fmt.Sprintf("must have at least %d character(s)", k.Want)
	case *kind.MaxLength:
		return fmt.Sprintf("must have at most %d characters", k.Want)
	case *kind.MinItems:
		return fmt.Sprintf("must have at least %d item(s)", k.Want)
	case *kind.MaxItems:
		return fmt.Sprintf("must have at most %d item(s)", k.Want)
	case *kind.MaxProperties:
		return fmt.Sprintf("must have at most %d key(s)", k.Want)
	case *kind.Pattern:
		return "must match " + k.Want
	case *kind.Format:
		return "must be a valid " + cmp.Or(formatWords[k.Want], k.Want)
	case *kind.FalseSchema, *kind.Not:
		return "is not allowed here"
	}
	return "breaks the schema's " + strings.Join(k.KeywordPath(), "/")
}

func number(r *big.Rat) string {
	digits, _ := r.FloatPrec()
	return r.FloatString(digits)
}
