package console

import (
	"golang.org/x/sync/errgroup"

	"github.com/interlock-guard/interlock/dashboards"
	"github.com/interlock-guard/interlock/internal/api"
)

type overview struct {
	Scope  scope
	Panels []panel
	Lake   api.AuditStatus
}

var overviewPage = page[overview]{"", "overview", "Overview", func(v *visit) (o overview, err error) {
	if o.Scope, err = v.scope("", "24h", panelFields); err != nil {
		return o, err
	}
	var asking errgroup.Group
	asking.Go(func() (err error) {
		o.Lake, err = ask(v, api.GetAuditStatus, api.None{})
		return err
	})
	asking.Go(func() (err error) {
		o.Panels, err = o.Scope.panels(dashboards.Overview.Panels...)
		return err
	})
	err = asking.Wait()
	return o, err
}}

func home(v *visit) error {
	if !v.Opens("") && v.Opens("approvals") {
		return v.redirect(v.Link("approvals"))
	}
	return overviewPage.show(v)
}
