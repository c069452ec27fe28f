package plan

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/events"
	"github.com/interlock-guard/interlock/internal/jsonv"
)

const maxSteps = 1000

// label begins a part of ReAct text. Models number the parts, and set them in bold.
var label = regexp.MustCompile(`(?im)^[ \t>*#-]*(thought|action input|action|observation|final answer)[ \d*]*[:：]\**`)

// toolName is an action's first word, as in "search", "`search`" or "search[...]".
var toolName = regexp.MustCompile("^[`\"'*\\s]*([^`\"'*\\s(\\[]{1,256})")

// parseReAct reads the steps of a plan that is text.
func parseReAct(text string) (steps []events.PlanStep, understood bool) {
	labels := label.FindAllStringSubmatchIndex(text, 5*maxSteps)
	thought := ""
	for i, at := range labels {
		end := len(text)
		if i+1 < len(labels) {
			end = labels[i+1][0]
		}
		body := strings.TrimSpace(text[at[1]:end])
		switch strings.ToLower(text[at[2]:at[3]]) {
		case "thought":
			thought = body
		case "action":
			name := toolName.FindStringSubmatch(body)
			if name == nil {
				return nil, false
			}
			if understood = true; !strings.EqualFold(name[1], "finish") {
				steps = append(steps, events.PlanStep{Tool: name[1], Thought: thought, Arguments: objectIn(body)})
			}
			thought = ""
		case "action input":
			if len(steps) > 0 {
				steps[len(steps)-1].Arguments = objectIn(body)
			}
		case "final answer":
			understood = true
		}
	}
	return steps, understood && len(steps) <= maxSteps && len(labels) < 5*maxSteps
}

// objectIn returns the JSON object that begins at a text's first brace, if one does.
func objectIn(text string) []byte {
	start := strings.IndexByte(text, '{')
	if start < 0 {
		return nil
	}
	object, err := jsontext.NewDecoder(strings.NewReader(text[start:])).ReadValue()
	if err == nil {
		_, err = jsonv.Decode(object)
	}
	if err != nil {
		return nil
	}
	return object
}
