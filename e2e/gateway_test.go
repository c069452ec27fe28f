package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	cloudevents "github.com/cloudevents/sdk-go/v2"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/step"
)

// post sends a body to /v1/events; headers are names and values in turn.
func post(t *testing.T, as api.Client, body string, headers ...string) (int, string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, as.URL+"/v1/events", strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+as.Key)
	request.Header.Set("Content-Type", events.ContentType)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		equal(t, response.Header.Get("Content-Type"), events.ProblemContentType)
	}
	return response.StatusCode, string(answer)
}

const plainEvent = `{"specversion": "1.0", "id": "e1", "source": "test", "type": "interlock.message.v1", "sessionid": "s", "userid": "u", "data": {"text": "MARKER"}}`

func TestSDKClientWorksInBothModes(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	sender, err := cloudevents.NewClientHTTP(cloudevents.WithTarget(admin.URL+"/v1/events"), cloudevents.WithHeader("Authorization", "Bearer "+tn.platform.Key))
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []string{"binary", "structured"} {
		ctx := cloudevents.WithEncodingBinary(t.Context())
		if mode == "structured" {
			ctx = cloudevents.WithEncodingStructured(t.Context())
		}
		e := cloudevents.NewEvent()
		e.SetID(mode)
		e.SetSource("urn:test")
		e.SetType(string(events.TypeOutput))
		for name, value := range map[string]any{"sessionid": "会话 1", "userid": "u", "tokensin": 12, "tenant": "another", "traceparent": "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"} {
			e.SetExtension(name, value)
		}
		equal(t, e.SetData(cloudevents.ApplicationJSON, events.Output{Text: "call +44 20 7946 0958"}), nil)
		answer, result := sender.Request(ctx, e)
		var v events.Verdict
		if answer == nil || answer.Validate() != nil || answer.DataAs(&v) != nil {
			t.Fatalf("%s: %v, %v", mode, answer, result)
		}
		equal(t, answer.Type()+" "+answer.Subject(), "interlock.verdict.v1 "+mode)
		verdict{v, t}.allowed().hasText("call [PHONE_NUMBER]")
	}
	const row = "会话 1\t12\t0af7651916cd43dd8448eb211c80319c"
	equalList(t, tn.lake("session_id, tokens_in, trace_id", "decision != ''"), row, row)
}

func TestEventsAsPeopleSendThem(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	data := `"data": {"text": "MARKER"}`
	for name, form := range map[string][]string{
		"plain":          {plainEvent},
		"mark and CRLF":  {"\uFEFF" + strings.ReplaceAll(plainEvent, ", ", ",\r\n") + "\r\n\r\n"},
		"charset":        {plainEvent, "Content-Type", events.ContentType + "; charset=UTF-8"},
		"content type":   {strings.Replace(plainEvent, data, data+`, "datacontenttype": "application/json; charset=utf-8"`, 1)},
		"null attribute": {strings.Replace(plainEvent, data, data+`, "agentid": null, "subject": null, "time": null`, 1)},
		"null field":     {strings.Replace(plainEvent, `"MARKER"`, `"MARKER", "facts": null`, 1)},
		"sorted keys":    {`{` + data + `, "id": "e1", "sessionid": "s", "source": "test", "specversion": "1.0", "tokensin": 0, "type": "interlock.message.v1", "userid": "u"}`},
		"base64":         {strings.Replace(plainEvent, data, `"data_base64": "`+base64.StdEncoding.EncodeToString([]byte(`{"text": "MARKER"}`))+`"`, 1)},
		"binary, percent-encoded": {`{"text": "MARKER"}`, "Content-Type", "application/json", "ce-specversion", "1.0", "ce-id", "e1", "ce-source", "test",
			"ce-type", "interlock.message.v1", "ce-sessionid", "%73", "ce-userid", "u"},
	} {
		if status, answer := post(t, tn.platform, form[0], form[1:]...); status != http.StatusOK || !strings.Contains(answer, `"text":"MARKER"`) {
			t.Errorf("%s: %d %s", name, status, answer)
		}
	}
	equal(t, len(tn.lake("id", "decision != ''")), 1) // they are all the same event
}

func TestANumberPastFloat64ReachesThePolicy(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "tools: {t: {effect: read, risk: low, rules: [{name: big, when: args.n > 100, then: deny}]}}")
	for number, answer := range map[string]string{"1e399": `"rule":"big"`, "-1e399": `"arguments":{"n": -1e399}`} {
		event := strings.NewReplacer("e1", number, "message", "tool.call", `"text": "MARKER"`, `"action_id": "`+number+`", "tool": "t", "arguments": {"n": `+number+`}`)
		status, body := post(t, tn.platform, event.Replace(plainEvent))
		equal(t, status, http.StatusOK)
		contains(t, body, strings.ReplaceAll(answer, " ", ""))
	}
}

func TestBadEventsAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	with := func(old, other string) string { return strings.Replace(plainEvent, old, other, 1) }
	call := func(arguments string) string {
		return strings.Replace(with(`"text": "MARKER"`, `"action_id": "a", "tool": "t", "arguments": `+arguments), "message", "tool.call", 1)
	}
	for body, cause := range map[string]string{
		"":                                           "empty",
		plainEvent[:len(plainEvent)-3]:               "ends too early",
		with(`"text"`, "MARKER"):                     "not valid JSON at byte",
		plainEvent + "MARKER":                        "more follows",
		`["MARKER"]`:                                 "must be of type object",
		with(`"s",`, `"s", "sessionid": "t",`):       "duplicate key",
		call(`{"MARKER": 1, "MARKER": 2}`):           "duplicate key",
		with("MARKER", "MARKER\xff"):                 "UTF-8",
		with(`"s",`, `"s", "data_base64": "e30=",`):  "both data and data_base64",
		with(`"userid": "u",`, ""):                   "lacks userid",
		with(`"id": "e1",`, ""):                      "lacks id",
		with(`"userid": "u"`, `"userid": 7`):         "userid must be of type string",
		with(`"1.0"`, `"0.3"`):                       "specversion must be 1.0",
		with("interlock.message.v1", "MARKER"):       "type must be one of",
		with(`"text"`, `"MARKER": 1, "text"`):        "data has an unknown key",
		with(`"MARKER"`, `["MARKER"]`):               "data.text must be of type string",
		with(`, "data": {"text": "MARKER"}`, ""):     "data must be of type object",
		with(`"s"`, quoted(strings.Repeat("会", 86))): "at most 256 bytes",
		with(`"u",`, `"u", "data_base64": 1,`):       "data_base64 must be of type string",
		with(`"u",`, `"u", "tokensin": -1,`):         "tokensin must be at least 0",
		call(`"{\"MARKER\": 1}"`):                    "arguments must be of type object",
		call(`{"n": 1e999999999}`):                   "exponent",
		call(`{"a": ` + strings.Repeat("[", 1e5) + strings.Repeat("]", 1e5) + `}`): "nests deeper",
	} {
		status, answer := post(t, tn.platform, body)
		if status != http.StatusBadRequest || !strings.Contains(answer, cause) || strings.Contains(answer, "MARKER") {
			t.Errorf("%.100s: got %d %s, want 400 for %q", body, status, answer, cause)
		}
	}
	status, answer := post(t, tn.platform, plainEvent, "Content-Type", "application/json")
	contains(t, fmt.Sprint(status, answer), "400", events.ContentType)
	status, _ = post(t, tn.platform, with("MARKER", strings.Repeat("x", step.MaxSize)))
	equal(t, status, http.StatusRequestEntityTooLarge)
	equal(t, len(tn.lake("id", "decision != ''")), 0)
}

func TestLargeEvent(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	words := strings.Repeat("Plain words of a long reply. ", (4<<20)/29+1)
	s := tn.session("u")
	if v := s.output(words + "someone@home.example").allowed(); *v.Text != words+"[EMAIL_ADDRESS]" {
		t.Fatalf("the reply came back with %d bytes, ending in %q", len(*v.Text), (*v.Text)[len(*v.Text)-40:])
	}
	equal(t, len(must(t, tn.platform, api.GetHistory, api.HistoryQuery{Session: s.SessionID}).Turns[0].Text), len(words+"[EMAIL_ADDRESS]"))
}

func TestIdsStayText(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"a.b", "a b", "*", ">", "a.>", "用户/一", "..", "'; --", "a\r\nb"} {
		tn := &tenant{t: t, name: strings.ReplaceAll(id, "\r\n", " "), admin: admin}
		tn.admin.Tenant = tn.name
		tn.apply(shopTools)
		tn.platform = tn.key("backend", api.Platform)
		s := tn.session(id)
		s.SessionID, s.AgentID = id, id
		s.sendAs(id, events.Message{Text: id}).allowed()
		s.call(id, "pay", `{}`).allowed()
		s.call(id, "pay", `{}`).is(events.Duplicate)
		turns := must(t, tn.platform, api.GetHistory, api.HistoryQuery{Session: id}).Turns
		equal(t, fmt.Sprint(len(turns), turns[0].Text, turns[1].ActionID), fmt.Sprint(2, id, id))
		equalList(t, query(t, admin, fmt.Sprintf("SELECT count() FROM interlock.audit WHERE hex(session_id) = '%X'", id)), "3")
	}
}

func TestKeys(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	statusWith := func(c api.Client) int {
		status, _ := post(t, c, plainEvent)
		return status
	}
	for _, role := range []api.Role{api.Agent, api.Approver, api.Analyst, api.Responder} {
		holder := tn.key("holder", role)
		equal(t, statusWith(holder), http.StatusForbidden)
		refused(t, http.StatusForbidden, holder, api.CreateKey, api.NewKey{Name: "more", Role: api.Admin})
	}
	equal(t, statusWith(api.Client{URL: admin.URL, Key: "guessed"}), http.StatusUnauthorized)

	own := tn.key("own admin", api.Admin)
	refused(t, http.StatusForbidden, own, api.CreateKey, api.NewKey{Name: "spy", Role: api.Platform, Tenant: "another"})
	refused(t, http.StatusForbidden, api.Client{URL: own.URL, Key: own.Key, Tenant: "another"}, api.ListKeys, api.None{})
	refused(t, http.StatusBadRequest, own, api.CreateKey, api.NewKey{Name: "x", Role: "owner"})
	made := must(t, own, api.CreateKey, api.NewKey{Name: "second", Role: api.Platform})
	second := api.Client{URL: admin.URL, Key: made.Secret}
	equal(t, statusWith(second), http.StatusOK)
	listed, _ := json.Marshal(must(t, own, api.ListKeys, api.None{}))
	if strings.Count(string(listed), tn.name) != strings.Count(string(listed), `"id"`) || strings.Contains(string(listed), made.Secret) {
		t.Fatalf("a tenant's admin is shown %s", listed)
	}
	refused(t, http.StatusNotFound, newTenant(t, "").key("other admin", api.Admin), api.RevokeKey, api.ByID{ID: made.ID})
	must(t, own, api.RevokeKey, api.ByID{ID: made.ID})
	equal(t, statusWith(second), http.StatusUnauthorized)
	equalList(t, tn.lake("type, actor", "target = '"+made.ID+"'"), "interlock.key.created.v1\town admin", "interlock.key.revoked.v1\town admin")
}

func TestPolicyVersions(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, "")
	s := tn.session("u")
	before := s.call("1", "pay", `{}`).denied(events.CodeUnknownTool)
	contains(t, before.Reasons[0].Message, "--policy")

	trial := must(t, tn.admin, api.ApplyPolicy, api.NewPolicy{Source: "version: 1" + shopTools, Share: 30})
	got := 0
	for i := range 100 {
		s.SessionID = fmt.Sprint("session ", i)
		if version := s.say("hello").PolicyVersion; version == trial.Version {
			got++
		} else {
			equal(t, version, before.PolicyVersion)
		}
	}
	if got < 15 || got > 45 {
		t.Fatalf("%d of 100 sessions got a policy that is for 30%%", got)
	}
	tn.apply(shopTools)
	s.call("2", "pay", `{}`).allowed()
	must(t, tn.admin, api.RollBackPolicy, api.None{})
	equal(t, len(must(t, tn.admin, api.RollBackPolicy, api.None{}).Revisions), 1)
	equal(t, s.call("3", "pay", `{}`).denied(events.CodeUnknownTool).PolicyVersion, before.PolicyVersion)
	equal(t, len(tn.lake("id", "type LIKE 'interlock.policy.%'")), 5)

	own := tn.key("own admin", api.Admin)
	must(t, own, api.ApplyPolicy, api.NewPolicy{Source: "version: 1"})
	refused(t, http.StatusBadRequest, own, api.ApplyPolicy, api.NewPolicy{Source: "version: 1\ntool: {}"})
	refused(t, http.StatusForbidden, own, api.ApplyPolicy, api.NewPolicy{Source: "version: 1" + strings.ReplaceAll(lookupPolicy, "SHOP", "https://shop.example")})
	refused(t, http.StatusForbidden, tn.platform, api.ApplyPolicy, api.NewPolicy{Source: "version: 1"})
}
