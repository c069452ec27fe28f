package console

import (
	"cmp"
	"io"
	"net/http"

	"github.com/interlock-guard/interlock/internal/api"
)

// export hands on the audit service's own, which keeps text from becoming a formula.
func export(v *visit) error {
	s, err := v.scope("records", "24h", recordFields)
	if err != nil {
		return err
	}
	params := s.params()
	params.Set("format", v.query.Get("format"))
	name := cmp.Or(map[string]string{"csv": "records.csv", "ocsf": "records.ocsf.jsonl"}[params.Get("format")], "records.jsonl")
	return v.relay(v.r.Context(), api.Export.Spec, params, download{v.w, name})
}

// download has a browser save an answer, unless that is a problem.
type download struct {
	http.ResponseWriter
	name string
}

func (d download) WriteHeader(status int) {
	if status == http.StatusOK {
		d.Header().Set("Content-Disposition", "attachment; filename="+d.name)
	}
	d.ResponseWriter.WriteHeader(status)
}

func proof(v *visit) error {
	answer, err := ask(v, api.Prove, api.ProveRequest{ID: v.query.Get("id")})
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	download{v.w, "record.tlog-proof"}.WriteHeader(http.StatusOK)
	_, _ = io.WriteString(v.w, answer.Proof) // the browser has gone
	return nil
}
