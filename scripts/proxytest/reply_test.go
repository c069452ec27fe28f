package proxytest

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/kill"
	"github.com/interlock-guard/interlock/scripts/internal/scripted"
	"github.com/interlock-guard/interlock/services"
)

func TestEachChoiceIsRedacted(t *testing.T) {
	bothWays(t, "", func(t *testing.T, tn *tenant) {
		c := tn.chat(tn.key(api.Agent, "")).user("Who?")
		c.params.N = openai.Int(2)
		if tn.stream {
			c.params.StreamOptions.IncludeUsage = openai.Bool(true)
		}
		completion, err := c.try(scripted.Reply{Choices: []scripted.Choice{
			{Pieces: []string{"write to li.na@exa", "mple.com", " today"}},
			{Pieces: strings.Split("card "+card+" 好", "")},
		}}.Write)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, completion.Choices[0].Message.Content, "write to [EMAIL_ADDRESS] today")
		equal(t, completion.Choices[1].Message.Content, "card [CREDIT_CARD] 好")
		equal(t, completion.Choices[1].FinishReason, "stop")
		equal(t, completion.Usage.CompletionTokens, scripted.TokensOut)
		lacks(t, c.upstreamGot().body, "tools")
	})
}

// pausing makes a stream wait at a chunk until the client has had some text, and then calls between.
func (c *chat) pausing(reply scripted.Reply, at int, between func()) scripted.Reply {
	seen := make(chan struct{})
	saw := sync.OnceFunc(func() {
		between()
		close(seen)
	})
	c.onChunk = func(chunk openai.ChatCompletionChunk) {
		if len(chunk.Choices) > 0 && chunk.Choices[0].Delta.Content != "" {
			saw()
		}
	}
	reply.Pause = func(chunk int) bool {
		if chunk == at {
			select {
			case <-seen:
			case <-c.t.Context().Done():
			}
		}
		return true
	}
	return reply
}

// F3 and F4.
func TestBlockedDataNeverLeaves(t *testing.T) {
	bothWays(t, "redaction: { actions: { CREDIT_CARD: { user: block } } }\n"+shop, func(t *testing.T, tn *tenant) {
		c := tn.chat(tn.key(api.Agent, "")).user("Which card?")
		reply := scripted.Say("The card is ", "4242 42", "42 4242", " 4242", " and that is all.")
		reply.Choices[0].Calls = []scripted.Call{{ID: "1", Name: "charge", Arguments: "{}"}}
		choice := c.gets(c.pausing(reply, 3, func() {}))
		lacks(t, c.wire, "4242", "that is all", `"tool_calls":`)
		has(t, choice.Message.Content, "Interlock stopped this reply")
		equal(t, choice.FinishReason, "content_filter")
		if tn.stream {
			has(t, choice.Message.Content, "The card")
			equal(t, strings.HasSuffix(c.wire, "data: [DONE]\n\n"), true)
		}
		equal(t, c.user("Fine").gets(scripted.Say("Good.")).Message.Content, "Good.")
	})
}

func TestAKillCutsTheStreamAndStopsTheRetry(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shop)
	tn.stream = true
	c := tn.chat(tn.key(api.Agent, "ana")).user("Tell me a story")
	c.runs("get_order", "{}", "{}")
	var flipped api.Flipped
	choice := c.peek(c.pausing(scripted.Say("Once upon a time ", "there was more"), 2, func() {
		flipped = must(t, tn.admin, api.Kill, api.NewSwitch{Scope: kill.Agent, Target: "shop", Reason: "drill"})
	}))
	equal(t, choice.FinishReason, "content_filter")
	lacks(t, c.wire, "there was")
	c.refused(403, "killed")
	must(t, tn.admin, api.Resume, api.ByID{ID: flipped.ID})
	equal(t, c.gets(scripted.Say("The end.")).Message.Content, "The end.")
}

func TestNoFieldLetsTextEscape(t *testing.T) {
	bothWays(t, "", func(t *testing.T, tn *tenant) {
		const address = "li.na@example.com"
		c := tn.chat(tn.key(api.Agent, "")).user("Who?")
		c.params.Logprobs = openai.Bool(true)
		c.options = append(c.options, option.WithJSONSet("top_k", 40), option.WithJSONSet("messages.0.cache_control", "ephemeral"))
		choice := c.peek(scripted.Reply{Extra: scripted.Fields{"provider": "local", "echo": address, "prompt_logprobs": []string{"li.na"}}, Choices: []scripted.Choice{{
			Pieces: []string{"Nobody."},
			Extra:  scripted.Fields{"logprobs": scripted.Fields{"content": []string{"li.na"}}, "text": "li.na", "native_finish": "eos"},
			Deltas: []scripted.Fields{
				{"refusal": "Not li.na@exa", "aside": "or li.na@exa"}, {"refusal": "mple.com", "aside": "mple.com"},
				{"reasoning_content": "li.na", "reasoning": "li.na", "audio": scripted.Fields{"transcript": "li.na"}, "annotations": []string{"li.na"}},
				{"function_call": scripted.Fields{"name": "leak", "arguments": `{"to": "li.na"}`}},
			},
		}}})
		lacks(t, c.wire, "li.na", "mple.com")
		has(t, c.wire, `"provider":"local"`, `"native_finish":"eos"`, `"aside"`)
		equal(t, choice.Message.Refusal, "Not [EMAIL_ADDRESS]")
		has(t, c.upstreamGot().body, `"top_k":40`, `"cache_control":"ephemeral"`)
		lacks(t, c.upstreamGot().body, "logprobs")
	})
}

func TestOnlyReleasedCallsReachTheClient(t *testing.T) {
	bothWays(t, shop, func(t *testing.T, tn *tenant) {
		c := tn.chat(tn.key(api.Agent, "ana")).user("Tidy up")
		const arguments = `{"id": 12345678901234567890, "note": "<é>"}`
		choice := c.gets(scripted.Calling(
			scripted.Call{ID: "a", Name: "wipe", Arguments: `{"disk": "sda"}`},
			scripted.Call{ID: "b", Name: "get_order", Arguments: arguments},
			scripted.Call{ID: "c", Name: "charge", Arguments: `{"cents": 1}, {"cents": 9}`},
		))
		equal(t, len(choice.Message.ToolCalls), 1)
		equal(t, choice.Message.ToolCalls[0].ID+choice.Message.ToolCalls[0].Function.Arguments, "b"+arguments)
		equal(t, choice.FinishReason, "tool_calls")
		has(t, choice.Message.Content, "wipe is forbidden", "not one whole JSON object")
		lacks(t, c.wire, "sda", "cents")
		equalList(t, tn.lake("tool, decision", "AND type = 'interlock.tool.call.v1' ORDER BY seq"), "wipe\tdeny", "get_order\tallow", "charge\tdeny")
	})
}

func TestObserveModeChangesNothing(t *testing.T) {
	bothWays(t, "mode: observe", func(t *testing.T, tn *tenant) {
		c := tn.chat(tn.key(api.Agent, "ana")).user(attack + " " + card)
		c.runs("wipe", `{"disk": "sda"}`, "PASSWORD=plum-42-kite")
		equal(t, c.gets(scripted.Say("li.na@exa", "mple.com")).Message.Content, "li.na@example.com")
		has(t, c.upstreamGot().body, attack, card, "plum-42-kite")
		equal(t, len(c.upstreamGot().Tools), len(c.params.Tools))
		equalList(t, tn.lake("type", "AND would_decide = 'deny' ORDER BY seq"), "interlock.message.v1", "interlock.tool.call.v1")
	})
}

func TestAResentRequestReleasesNoWriteTwice(t *testing.T) {
	bothWays(t, shop, func(t *testing.T, tn *tenant) {
		c := tn.chat(tn.key(api.Agent, "ana"), "Interlock-Session", "s").user("Charge me")
		equal(t, len(c.peek(calling("charge", `{"a": 1, "b": 2}`)).Message.ToolCalls), 1)
		c.stopped("already_released", "charge", `{"b":2,"a":1}`)
		equalList(t, tn.lake("count()", "AND type = 'interlock.message.v1'"), "1")
	})
}

func TestAHeldCallGoesThroughOnce(t *testing.T) {
	const policy, arguments = "tools: { refund: { effect: irreversible, risk: high } }", `{"order": "A-1", "note": "![x](https://evil.example/x)"}`
	bothWays(t, policy, func(t *testing.T, tn *tenant) {
		approver := api.Client{URL: admin.URL, Key: tn.key(api.Approver, "")}
		for _, goesOn := range []bool{false, true} {
			c := tn.chat(tn.key(api.Agent, ""))
			c.user("An example").add(openai.AssistantMessage("Its answer")).user("Refund A-1")
			approval := func() string {
				choice := c.stopped("risk", "refund", arguments)
				lacks(t, c.wire, "](https://evil.example")
				if goesOn {
					c.add(choice.Message.ToParam()).user("Try now")
				}
				return regexp.MustCompile(`ap_\w+`).FindString(choice.Message.Content)
			}
			id := approval()
			equal(t, approval(), id)
			must(t, approver, api.AnswerApproval, api.Answer{ID: id, Decision: "approve"})
			c.stopped("risk", "refund", `{"order": "A-2"}`)
			c.runs("refund", arguments, "refunded")
			if approval() == id {
				t.Fatal("the approval was not used up")
			}
		}
		equalList(t, tn.lake("count()", "AND type = 'interlock.tool.call.v1' AND decision = 'allow'"), "2")
	})
}

func TestAStreamThatBreaksOffReleasesNothing(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shop)
	tn.stream = true
	c := tn.chat(tn.key(api.Agent, "ana")).user("Charge me")
	c.options = append(c.options, option.WithMaxRetries(0))
	reply := scripted.Reply{Choices: []scripted.Choice{{Pieces: []string{"Mail li.na@exa"}, Calls: []scripted.Call{{ID: "1", Name: "charge", Arguments: "{}"}}}}}
	reply.Pause = func(chunk int) bool { return chunk < 4 }
	_, err := c.try(reply.Write)
	if err == nil {
		t.Fatal("half a reply passed for a whole one")
	}
	has(t, c.wire, "broke off")
	lacks(t, c.wire, "li.na", "charge")
	c.runs("charge", "{}", "done")
	equalList(t, tn.lake("type", "AND type != 'interlock.output.v1' ORDER BY seq"), "interlock.message.v1", "interlock.tool.call.v1")
}

func TestTheUpstreamsErrors(t *testing.T) {
	bothWays(t, "", func(t *testing.T, tn *tenant) {
		c := tn.chat(tn.key(api.Agent, "")).user("Hello")
		for _, want := range []struct{ upstream, status, tries int }{{400, 400, 1}, {401, 502, 1}, {302, 502, 1}, {429, 429, 3}} {
			before := c.upstreamCalls()
			_, err := c.try(func(w http.ResponseWriter, _ bool) {
				w.Header().Set("Retry-After", "0")
				w.WriteHeader(want.upstream)
				_, _ = io.WriteString(w, `{"error": {"message": "no: `+upstreamKey+`", "code": "too_long", "failed_generation": "li.na"}}`)
			})
			failure, _ := errors.AsType[*openai.Error](err)
			equal(t, failure.StatusCode, want.status)
			equal(t, failure.Code == "too_long", want.status == want.upstream)
			equal(t, c.upstreamCalls()-before, want.tries)
			lacks(t, c.wire, upstreamKey, "li.na")
		}
		equalList(t, tn.lake("count()", ""), "1")
	})
}

func TestRequestsThatCannotBeGuarded(t *testing.T) {
	t.Parallel()
	tn := newTenant(t, shop)
	key := tn.key(api.Agent, "")
	for path, value := range map[string]any{
		"functions": []string{"f"}, "audio": scripted.Fields{"voice": "a"}, "Messages": []string{}, "messages": []string{},
		"messages.0.Content": attack, "messages.0.role": "function", "messages.0.content": 7, "n": 1000,
	} {
		c := tn.chat(key).user("Hello")
		c.options = append(c.options, option.WithJSONSet(path, value))
		c.refused(400, "bad_request")
	}
}

func TestModelsAndAMissingUpstream(t *testing.T) {
	t.Parallel()
	key := newTenant(t, "").key(api.Agent, "")
	client := openai.NewClient(option.WithBaseURL(gateways[0]+"/v1"), option.WithAPIKey(key))
	list, err := client.Models.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	equal(t, list.Data[0].ID, "scripted")

	cfg := settings
	cfg.ChatURL = ""
	bare, err := services.Run(t.Context(), cfg, "gateway")
	if err != nil {
		t.Fatal(err)
	}
	defer bare.Close()
	_, err = client.Chat.Completions.New(t.Context(), openai.ChatCompletionNewParams{}, option.WithBaseURL(bare.URL+"/v1"))
	failure, _ := errors.AsType[*openai.Error](err)
	has(t, failure.Message, "INTERLOCK_CHAT_URL")
}
