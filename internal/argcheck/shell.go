package argcheck

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Shell keeps a command line, with its pipes, lists and substitutions, to listed
// programs. It accepts only syntax that sh and bash read alike.
type Shell struct {
	// Programs are names as the command must spell them, each with any first
	// arguments that it must have, as in "git status".
	Programs []string `json:"programs"`
	// Redirects is where < and > may lead. Without it, only to /dev/null.
	Redirects *Path `json:"redirects,omitzero"`
}

// launchers run their arguments as a command, so listing one would list all.
var launchers = strings.Fields(`. alias ash bash builtin busybox chroot command csh dash doas env eval exec fish
	flock hash ionice ksh nice nohup parallel read setsid sh source stdbuf strace su sudo time timeout trap watch xargs zsh`)

// launchingOptions are those by which a common program runs another. Long
// options may be cut short, and short ones bundled.
var launchingOptions = map[string]*regexp.Regexp{
	"find":   regexp.MustCompile(`^-(exec|ok)`),
	"git":    regexp.MustCompile(`^(-c$|-[a-zA-Z]*[Ox]|--(config|exe|ext-d|op|rece|upl))|^ext::`),
	"rg":     regexp.MustCompile(`^--(pre($|=)|hostname-bin)`),
	"sort":   regexp.MustCompile(`^--co`),
	"tar":    regexp.MustCompile(`^(-?[a-zA-Z]*[IF][a-zA-Z]*$|-[a-zA-Z]*[IF]|--(checkpoint-|to-c|use|rs|rm|inf|new-))`),
	"printf": regexp.MustCompile(`^-v`), // bash evaluates the variable's subscript
	"test":   regexp.MustCompile(`^-v`),
}

var errShellSyntax = errors.New("may use only plain commands, quotes, pipes, lists, $(...) and simple redirections: " +
	"no variables, assignments, loops, functions, comments, here-documents or background jobs")

func (s *Shell) validate() error {
	if len(s.Programs) == 0 {
		return errors.New("list at least one program")
	}
	for _, program := range s.Programs {
		words := strings.Fields(program)
		if len(words) == 0 {
			return errors.New("a program's name is empty")
		}
		if len(words) == 1 && slices.Contains(launchers, path.Base(words[0])) {
			return fmt.Errorf("%s runs any other program; list that program in its place", words[0])
		}
	}
	if s.Redirects != nil {
		return s.Redirects.validate()
	}
	return nil
}

func (s *Shell) check(command string) error {
	if strings.ContainsFunc(command, func(r rune) bool { return isControl(r) && r != '\n' && r != '\t' }) {
		return errors.New("has a control character")
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true)).Parse(strings.NewReader(command), "")
	if err != nil || len(file.Stmts) == 0 {
		return errors.New("is not a complete shell command")
	}
	// Shells take a joined line and the escapes in backquotes apart before they
	// parse, each in its own way.
	if strings.Contains(command, "\\\n") || strings.Contains(command, "`") && strings.Contains(command, `\`) {
		return errors.New("must not join lines with a backslash, or mix backslashes and backquotes")
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if err == nil && node != nil {
			err = s.checkNode(node)
		}
		return err == nil
	})
	return err
}

// checkNode knows each kind of node that is allowed.
func (s *Shell) checkNode(node syntax.Node) error {
	allowed := false
	switch n := node.(type) {
	case *syntax.CallExpr:
		return s.checkCall(n)
	case *syntax.Redirect:
		return s.checkRedirect(n)
	case *syntax.File, *syntax.Word, *syntax.Lit, *syntax.Subshell, *syntax.Block, *syntax.ProcSubst:
		allowed = true
	case *syntax.Stmt:
		allowed = n.Cmd != nil && !n.Background && !n.Coprocess
	case *syntax.BinaryCmd:
		allowed = n.Op != syntax.PipeAll
	case *syntax.SglQuoted:
		allowed = !n.Dollar
	case *syntax.DblQuoted:
		allowed = !n.Dollar
	case *syntax.CmdSubst:
		// A shell ends backquotes at the next one, even inside quotes.
		allowed = !n.TempFile && !n.ReplyVar && (!n.Backquotes || !hasQuotes(n))
	}
	if !allowed {
		return errShellSyntax
	}
	return nil
}

func hasQuotes(node syntax.Node) bool {
	found := false
	syntax.Walk(node, func(n syntax.Node) bool {
		switch n.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			found = true
		}
		return !found
	})
	return found
}

func (s *Shell) checkCall(call *syntax.CallExpr) error {
	if len(call.Assigns) > 0 {
		return errShellSyntax
	}
	if !slices.ContainsFunc(s.Programs, func(program string) bool { return startsWith(call.Args, strings.Fields(program)) }) {
		return fmt.Errorf("may run only %s", strings.Join(s.Programs, ", "))
	}
	program, _ := literal(call.Args[0])
	if options := launchingOptions[path.Base(program)]; options != nil {
		for _, word := range call.Args[1:] {
			if arg, ok := literal(word); !ok || options.MatchString(arg) {
				return fmt.Errorf("must give %s only literal arguments, and no option that runs another program", program)
			}
		}
	}
	return nil
}

func startsWith(args []*syntax.Word, want []string) bool {
	return len(args) >= len(want) && slices.EqualFunc(args[:len(want)], want, func(word *syntax.Word, want string) bool {
		got, ok := literal(word)
		return ok && got == want
	})
}

func (s *Shell) checkRedirect(r *syntax.Redirect) error {
	target, ok := literal(r.Word)
	if !ok || r.N != nil && !isStandardStream(r.N.Value) {
		return errors.New("may redirect only the standard streams, to a literal path")
	}
	switch r.Op {
	case syntax.DplIn, syntax.DplOut:
		if isStandardStream(target) {
			return nil
		}
	case syntax.RdrIn, syntax.RdrOut, syntax.AppOut:
		switch {
		case target == "/dev/null":
			return nil
		case s.Redirects == nil:
			return errors.New("may redirect only to /dev/null")
		// Bash opens a connection for /dev/tcp/host/port.
		case strings.HasPrefix(path.Clean(target), "/dev/") || s.Redirects.check(target) != nil:
			return fmt.Errorf("may redirect only to files under %s", s.Redirects.Root)
		}
		return nil
	}
	// This includes "&>", which sh reads as the end of a command.
	return errShellSyntax
}

func isStandardStream(fd string) bool { return fd == "0" || fd == "1" || fd == "2" }

// literal returns the word's value if no expansion can change it.
func literal(word *syntax.Word) (string, bool) {
	var value strings.Builder
	for i, part := range word.Parts {
		switch p := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(p.Value, `\*?[{$`) || i == 0 && strings.HasPrefix(p.Value, "~") {
				return "", false
			}
			value.WriteString(p.Value)
		case *syntax.SglQuoted:
			value.WriteString(p.Value)
		case *syntax.DblQuoted:
			for _, inner := range p.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok {
					return "", false
				}
				value.WriteString(lit.Value)
			}
		default:
			return "", false
		}
	}
	return value.String(), true
}
