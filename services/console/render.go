package console

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/visible"
)

//go:embed templates
var templateFiles embed.FS

// templates has each page with the layout and the parts, by its file's name.
// They are parsed on first use, since most commands show no page.
var templates = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(formats).ParseFS(templateFiles, "templates/shared/*.html"))
	files, _ := fs.Glob(templateFiles, "templates/*.html") // the pattern is well formed
	pages := map[string]*template.Template{}
	for _, file := range files {
		name := path.Base(file)
		pages[strings.TrimSuffix(name, ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(templateFiles, file)).Lookup(name)
	}
	return pages
})

// rendering is what a template is given.
type rendering struct {
	V     *visit
	Title string
	Frame frame
	Page  any // of the type that the template expects

	file, path string
	// problem is shown in place of the page.
	problem error
}

// problemPage is for a request that failed before any page was chosen.
func problemPage(err error) rendering {
	return rendering{file: "problem", path: "-", Title: "Console", problem: err}
}

// Problem says why there is no page.
func (r rendering) Problem() *events.Problem { return problemOf(r.problem) }

// Section is where a change of tenant leads: this page, if the menu has it.
func (r rendering) Section() string {
	if r.V.Opens(r.path) {
		return root + r.path
	}
	return root
}

// Menu lists the sections that the person may open.
func (r rendering) Menu() []section {
	menu := slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return !r.V.Opens(s.Path) })
	for i := range menu {
		menu[i].Current = menu[i].Path == r.path
	}
	return menu
}

func (r rendering) write(v *visit) {
	if r.V = v; r.path == "-" && v.Who != nil {
		r.Frame = v.loadFrame()
	}
	var html bytes.Buffer
	if err := templates()[r.file].Execute(&html, r); err != nil {
		slog.Error("a page of the console could not be made", "page", r.file, "error", err)
		http.Error(v.w, "The page could not be made; the console's log has the cause.", http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if err := cmp.Or(r.problem, v.Failure); err != nil {
		if api.StatusOf(err) == 0 {
			slog.Error("the console could not answer", "page", r.file, "error", err)
		}
		v.w.WriteHeader(problemOf(err).Status)
	}
	_, _ = v.w.Write(exposeUnseen(html.String())) // the browser has gone
}

// problemOf gives the words that may be shown of an error.
func problemOf(err error) *events.Problem {
	if problem, ok := errors.AsType[*events.Problem](err); ok {
		return problem
	}
	return api.Errorf(http.StatusServiceUnavailable, "the console cannot reach the other services; its log has the cause")
}

// exposeUnseen puts a label in the place of each invisible or direction-changing
// character of a page's text. It works on the whole page, so that no template
// can forget it. The template engine has escaped every other < and >, and what
// is between them must go back in a form as it was.
func exposeUnseen(html string) []byte {
	out := make([]byte, 0, len(html))
	copied, inTag := 0, false
	for i, r := range html {
		switch {
		case r == '<' || r == '>':
			inTag = r == '<'
		case inTag || r >= ' ' && r <= '~' || r == '\n' || r == '\t':
		case visible.Unseen(r):
			out = fmt.Appendf(append(out, html[copied:i]...), `<mark class="unseen" title="A character that cannot be seen">U+%04X</mark>`, r)
			copied = i + len(string(r))
		}
	}
	return append(out, html[copied:]...)
}
