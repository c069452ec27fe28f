package client

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/interlock-guard/interlock/events"
)

func TestFailsClosedAndRetriesOnlyWhatMayPass(t *testing.T) {
	const allow = `{"type": "interlock.verdict.v1", "data": {"decision": "allow"}}`
	for name, c := range map[string]struct {
		statuses []int
		body     string
		allowed  bool
	}{
		"allowed":            {[]int{200}, allow, true},
		"allowed at last":    {[]int{503, 429, 200}, allow, true},
		"never available":    {[]int{503, 502, 503}, allow, false},
		"bad request":        {[]int{400}, allow, false},
		"conflict":           {[]int{409}, allow, false},
		"a page, no verdict": {[]int{200}, "<html>", false},
		"no decision":        {[]int{200}, `{"type": "interlock.verdict.v1", "data": {}}`, false},
		"another event":      {[]int{200}, `{"type": "other", "data": {"decision": "allow"}}`, false},
	} {
		ids := map[string]int{}
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var e events.Envelope[events.Message]
			_ = json.NewDecoder(r.Body).Decode(&e)
			w.WriteHeader(c.statuses[min(ids[e.ID], len(c.statuses)-1)])
			ids[e.ID]++
			_, _ = io.WriteString(w, c.body)
		}))
		v, err := (&Client{URL: server.URL, Attempts: 3}).Send(t.Context(), events.Attributes{}, events.Message{})
		server.Close()
		if v.Allowed() != c.allowed || (err == nil) != c.allowed || !c.allowed && v.Decision != events.Deny {
			t.Errorf("%s: got %q, %v", name, v.Decision, err)
		}
		for _, tries := range ids {
			if len(ids) != 1 || tries != len(c.statuses) {
				t.Errorf("%s: the tries by event id are %v", name, ids)
			}
		}
	}
}
