package console

import (
	"sync"

	"github.com/interlock-guard/interlock/internal/api"
)

// page is a template, and what fills it.
type page[T any] struct {
	path, file, title string
	load              func(*visit) (T, error)
}

func (p page[T]) show(v *visit) error {
	r := rendering{file: p.file, path: p.path, Title: p.title}
	var loading sync.WaitGroup
	loading.Go(func() { r.Frame = v.loadFrame() })
	data, err := p.load(v)
	loading.Wait()
	if r.Page = data; err != nil {
		r.file, r.Page, r.problem = "problem", nil, err
	}
	r.write(v)
	return nil
}

// notice is the outcome of a form. It travels sealed in the address of the next
// page, so that no link can put words into the console's mouth.
type notice struct {
	Text string
	// Warning is what the person should look at again.
	Warning string
	api.Confirmation
}

// after does what a form asks and goes back to the page. If that fails, the page
// says why and keeps what was typed.
func (p page[T]) after(act func(*visit) (notice, error)) func(*visit) error {
	return func(v *visit) error {
		done, err := act(v)
		if err != nil {
			v.Failure = err
			return p.show(v)
		}
		sealed, err := sealText(v.sealer, v.CSRF(), &done)
		if err != nil {
			return err
		}
		return v.redirect(v.linkWith(p.path, v.query, "notice", sealed))
	}
}

// Notice is nil unless a form led here.
func (v *visit) Notice() *notice {
	done, err := openText[notice](v.sealer, v.CSRF(), v.query.Get("notice"))
	if err != nil {
		return nil
	}
	return &done
}
