package yamlv

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

// slips are what a paste or an editor leaves in a line, where the parser's words do not show it.
var slips = []struct {
	pattern *regexp.Regexp
	fix     string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("^\uFEFF?```"), "remove the ``` lines"},
	{regexp.MustCompile(`\x{A0}`), "replace the no-break space (U+00A0) with a plain one"},
}

// likelyFix looks at a line and those before it, since the parser may notice a slip late.
func likelyFix(source []byte, line int) string {
	lines := bytes.SplitN(source, []byte("\n"), line+1)
	for i := min(line, len(lines)) - 1; i >= max(line-5, 0); i-- {
		for _, slip := range slips {
			if slip.pattern.Match(lines[i]) {
				return fmt.Sprintf("; in line %d, %s", i+1, slip.fix)
			}
		}
	}
	return ""
}

func (d *Document) syntax(err error, source []byte) error {
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		line := max(load.Mark.Line, 1)
		return fmt.Errorf("%s:%d: not valid YAML: %s%s", d.name, line, load.Message, likelyFix(source, line))
	}
	return fmt.Errorf("%s: not valid YAML: %w", d.name, err)
}
