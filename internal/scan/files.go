package scan

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/internal/visible"
)

// report prints for people.
type report struct {
	Scanner
	out                                      *bufio.Writer
	files, findings, alarms, skipped, failed int
}

// Files prints what it finds in files and folders. It returns how many of the
// findings are injection or secrets, and an error if a file could not be checked.
func (s Scanner) Files(ctx context.Context, paths []string) (alarms int, err error) {
	r := &report{Scanner: s, out: bufio.NewWriter(s.Out)}
	for _, path := range paths {
		if info, err := os.Stat(path); path != Stdin && err == nil && info.IsDir() {
			r.folder(ctx, path)
		} else {
			r.file(ctx, path)
		}
	}
	fmt.Fprintf(r.out, "%d finding(s) in %d file(s); %d skipped.\n", r.findings, r.files, r.skipped)
	if r.failed > 0 {
		err = fmt.Errorf("%d file(s) could not be checked in full", r.failed)
	}
	return r.alarms, cmp.Or(r.out.Flush(), ctx.Err(), err)
}

func (r *report) folder(ctx context.Context, root string) {
	// The separator makes the walk enter a root that is a link. Errors are counted on the way.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			r.note(&r.failed, path, "not checked: "+err.Error())
		case entry.IsDir() && entry.Name() == ".git":
			r.note(&r.skipped, path, "skipped: Git's own files")
			return fs.SkipDir
		case entry.Type().IsRegular():
			r.file(ctx, path)
		case !entry.IsDir():
			r.note(&r.skipped, path, "skipped: a link or a special file")
		}
		return ctx.Err()
	})
}

func (r *report) file(ctx context.Context, path string) {
	var content strings.Builder
	err := r.read(path, func(in io.Reader) error {
		n, err := io.Copy(&content, io.LimitReader(in, MaxSize+1))
		if n > MaxSize {
			return errTooLarge
		}
		return err
	})
	text := content.String()
	switch {
	case err != nil:
		r.note(&r.failed, path, "not checked: "+err.Error())
		return
	case isBinary(text):
		r.note(&r.skipped, path, "skipped: not text")
		return
	}
	r.files++
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n") // so that old Mac lines are counted
	}
	result := r.text(ctx, text, channels[r.Channel])
	at := position{line: 1, column: 1}
	for _, f := range result.Findings {
		at.advance(text, f.Start)
		r.note(&r.findings, fmt.Sprintf("%s:%d:%d", name(path), at.line, at.column), describe(f, text, result.Findings))
		if f.Type == inject.FindingType || f.Type == "SECRET" {
			r.alarms++
		}
	}
	if !utf8.ValidString(text) {
		result.Unchecked = append(result.Unchecked, "some bytes are not UTF-8; save the file in that encoding")
	}
	if len(result.Unchecked) > 0 {
		r.note(&r.failed, path, "not checked in full: "+strings.Join(result.Unchecked, "; "))
	}
}

// isBinary takes more than a few stray bytes, or adding them would hide a file from the scan.
func isBinary(text string) bool {
	return !utf8.ValidString(text) && strings.Count(text, "\x00") > len(text)/1000+3
}

// describe quotes the start of an injected passage, up to the first value that must not be shown.
func describe(f events.Finding, text string, all []events.Finding) string {
	const maxExcerpt = 100
	what := fmt.Sprintf("%s (%s)", f.Type, f.Rule)
	if f.Type != inject.FindingType {
		return what
	}
	start, end := f.Start, min(f.End, f.Start+4*maxExcerpt)
	for _, other := range all {
		if other.Type != inject.FindingType && other.End > start {
			end = min(end, max(other.Start, start))
		}
	}
	runes := []rune(strings.Join(strings.Fields(text[start:end]), " "))
	if len(runes) > maxExcerpt || end < f.End {
		runes = append(runes[:min(len(runes), maxExcerpt)], '…')
	}
	return what + ": " + string(runes)
}

// note prints a line and counts it. Names and excerpts are an outsider's, and reach the terminal only as text.
func (r *report) note(count *int, where, what string) {
	*count++
	fmt.Fprintln(r.out, visible.Text(name(where)+": "+what))
}

// position is a place in a text; columns count characters.
type position struct{ offset, line, column int }

func (p *position) advance(text string, to int) {
	passed := text[p.offset:to]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		p.line, p.column, passed = p.line+strings.Count(passed, "\n"), 1, passed[last+1:]
	}
	p.offset, p.column = to, p.column+utf8.RuneCountInString(passed)
}
