package argcheck

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
)

// Path keeps a slash-separated path under a root. It reads the path alone: the
// gate cannot see symbolic links on the tool's disk.
type Path struct {
	// Root is absolute, or relative to the tool's working folder.
	Root string `json:"root"`
	// Relative says that the tool resolves relative paths against Root.
	Relative bool `json:"relative,omitzero"`
}

// expandable matches what a tool, its shell or its system may turn into another
// path: a home folder, a variable, a brace list, an escape, a scheme or a drive.
var expandable = regexp.MustCompile(`^[~\s]|[$` + "`" + `\\]|\{.*(,|\.\.).*\}|%(?i:2e|2f|5c|25|00|c0|u[0-9a-f]{4})|^[A-Za-z][A-Za-z0-9+.-]*:`)

func (p *Path) validate() error {
	if p.Root == "" || expandable.MatchString(p.Root) || strings.HasPrefix(path.Clean(p.Root)+"/", "../") {
		return errors.New(`root must be a plain path with forward slashes, such as /srv/data or "."`)
	}
	return nil
}

func (p *Path) check(value string) error {
	// A tool may fold "．．" to "..", so both readings have to stay inside.
	if err := p.checkUnder(value, p.Root); err != nil {
		return err
	}
	return p.checkUnder(normal.Fold(value).Text, normal.Fold(p.Root).Text)
}

func (p *Path) checkUnder(value, root string) error {
	if value == "" || strings.ContainsFunc(value, isControl) || expandable.MatchString(value) {
		return errors.New("must be a plain path, with no escapes, variables, backslashes or scheme")
	}
	for segment := range strings.SplitSeq(value, "/") {
		if mayMeanParent(segment) {
			return errors.New("has a part that some systems read as the parent folder")
		}
	}
	root = path.Clean(root)
	if p.Relative && !path.IsAbs(value) {
		value = root + "/" + value
	}
	if !isUnder(path.Clean(value), root) {
		return fmt.Errorf("must be a path under %s", p.Root)
	}
	return nil
}

// mayMeanParent reports other spellings of "..": Windows drops trailing dots and
// spaces, Java servers drop ";...", and a pattern such as ".?" matches it.
func mayMeanParent(segment string) bool {
	if segment == ".." || !strings.HasPrefix(segment, ".") {
		return false
	}
	matches, _ := path.Match(strings.ReplaceAll(segment, "[!", "[^"), "..")
	return matches || strings.HasPrefix(segment, "..;") || strings.HasPrefix(segment, "..") && strings.Trim(segment, ". ") == ""
}

func isUnder(clean, root string) bool {
	if root == "." {
		return !path.IsAbs(clean) && !strings.HasPrefix(clean+"/", "../")
	}
	return strings.HasPrefix(clean+"/", strings.TrimSuffix(root, "/")+"/")
}
