package console

import (
	"strconv"

	"github.com/interlock-guard/interlock/internal/api"
)

type impact struct {
	api.Exposure
	Asked bool
	// Next is the offset of the sessions that did not fit.
	Next string
}

// impactPage takes a value only from a form: it may be personal, and the question goes on record.
var impactPage = page[impact]{"impact", "impact", "Impact", func(v *visit) (i impact, err error) {
	offset, _ := strconv.Atoi(v.Form("offset")) // else it is the first page
	request := api.ImpactRequest{Source: v.Form("source"), Value: v.r.PostForm.Get("value"), Offset: offset}
	if _, err := v.admit(api.Impact.Spec); err != nil || request.Source+request.Value == "" {
		return i, err
	}
	i.Exposure, v.Failure = ask(v, api.Impact, request)
	if i.Asked = v.Failure == nil; i.Asked && uint64(offset+len(i.Sessions)) < i.Total {
		i.Next = strconv.Itoa(offset + len(i.Sessions))
	}
	return i, nil
}}
