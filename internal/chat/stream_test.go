package chat

import (
	"slices"
	"testing"

	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/policy"
)

func TestFragmentsJoinAsEachUpstreamMeansThem(t *testing.T) {
	for name, fragments := range map[string][]string{
		"interleaved": {
			`{"index": 0, "id": "1", "function": {"name": "a", "arguments": "{"}}`, `{"index": 1, "id": "2", "function": {"name": "b"}}`,
			`{"index": 0, "function": {"arguments": "}"}}`, `{"index": 1, "function": {"name": "b", "arguments": "{}"}}`,
		},
		"all numbered 0": {`{"index": 0, "id": "1", "function": {"name": "a", "arguments": "{}"}}`, `{"index": 0, "id": "2", "function": {"name": "b", "arguments": "{}"}}`},
		"not numbered":   {`{"function": {"name": "a", "arguments": {}}}`, `{"function": {"name": "b", "arguments": "{"}}`, `{"function": {"arguments": "}"}}`},
	} {
		r := (&exchange{policy: policy.BuiltIn()}).newReply()
		for _, fragment := range fragments {
			if err := r.take([]byte(`{"choices": [{"delta": {"tool_calls": [`+fragment+`]}}]}`), "delta"); err != nil {
				t.Fatal(err)
			}
		}
		var got []string
		for _, p := range r.all[0].proposals {
			got = append(got, p.name+p.arguments.String())
		}
		if !slices.Equal(got, []string{"a{}", "b{}"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestToolChoiceNamesNoHiddenTool(t *testing.T) {
	const shown, hidden = `{"function":{"name":"a"},"type":"function"}`, `{"function":{"name":"b"},"type":"function"}`
	for choice, want := range map[string]string{
		shown: shown, hidden: `"none"`, `"required"`: `"required"`,
		`{"allowed_tools":{"tools":[` + shown + `,` + hidden + `]}}`: `{"allowed_tools":{"tools":[` + shown + `]}}`,
	} {
		r, err := readRequest([]byte(`{"messages":[{"role":"user"}],"tools":[`+shown+`,`+hidden+`],"tool_choice":`+choice+`}`), [32]byte{})
		if err != nil {
			t.Fatal(err)
		}
		if got := string(r.encode([]string{"a"})); got != `{"messages":[{"role":"user"}],"tool_choice":`+want+`,"tools":[`+shown+`]}` {
			t.Errorf("%s: got %s", choice, got)
		}
	}
}

func TestTheUpstreamsAddress(t *testing.T) {
	for address, valid := range map[string]bool{"http://model.example/v1/": true, "model.example/v1": false, "https://me:key@model.example": false} {
		if _, err := newUpstream(config.Config{ChatURL: address}); (err == nil) != valid {
			t.Errorf("%s: %v", address, err)
		}
	}
}
