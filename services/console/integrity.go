package console

import "github.com/interlock-guard/interlock/internal/api"

type integrity struct {
	api.AuditStatus
	// Signed counts the records under the checkpoints, to measure progress by.
	Signed int64
}

var integrityPage = page[integrity]{"integrity", "integrity", "Integrity", func(v *visit) (i integrity, err error) {
	i.AuditStatus, err = ask(v, api.GetAuditStatus, api.None{})
	for _, c := range i.Checkpoints {
		i.Signed += c.Size
	}
	return i, err
}}

// verify hands the lines of progress to the page's script as they come.
func verify(v *visit) error { //nolint:unparam // the script reads a problem as JSON, not as a page
	if err := v.relay(v.r.Context(), api.Verify.Spec, nil, v.w); err != nil {
		api.WriteProblem(v.w, err)
	}
	return nil
}
