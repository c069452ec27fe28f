package provenance

import (
	"slices"
	"strings"
)

// maxReported bounds the values of each kind that one call's outcome lists.
// Every value is checked all the same.
const maxReported = 32

// Checked is the outcome of [Tracker.Check].
type Checked struct {
	// Holds are the reasons to ask a person. With none, the call may run.
	Holds []Hold
	// Origins has an entry for each target, for the person who is asked.
	Origins []Origin
	// Call goes to [Tracker.Result] with the call's result.
	Call Call
}

// Check judges a call's arguments, a JSON object. Tainted says whether the
// session has read untrusted text; until it has, targets pass (rule 4).
func (t Tracker) Check(tool Tool, arguments []byte, tainted bool) Checked {
	c := &check{Tracker: t, tool: tool, tainted: tainted, wrote: &batch{state: t.State}}
	if len(arguments) > 0 && !walkJSON(arguments, c.visit) {
		return Checked{Holds: []Hold{newHold(RuleTarget, Origin{From: FromNowhere})}}
	}
	if tainted && tool.Effect == Irreversible && len(tool.Targets) > 0 && !c.hasListedTarget {
		c.hold(RuleIrreversible, Origin{Argument: "/" + strings.ReplaceAll(tool.Targets[0], ".", "/"), From: FromNowhere})
	}
	// A title that the policy lists is excused only by a target that the user
	// named: any trusted address would be easy to add.
	if !c.hasTarget || len(tool.Titles) > 0 && !c.hasNamedTarget {
		for _, o := range c.copied {
			c.hold(RuleCopiedTitle, o)
		}
	}
	c.Call = Call{Earns: tool.Effect.Writes() || !c.chosenByOthers, Wrote: c.wrote.delta("")}
	return c.Checked
}

// A check is one pass over a call's arguments.
type check struct {
	Tracker
	Checked
	tool    Tool
	tainted bool
	wrote   *batch
	copied  []Origin

	passed, held, leaks int

	hasTarget, hasListedTarget, hasNamedTarget bool
	// chosenByOthers says that some target had no trusted origin.
	chosenByOthers bool
}

func (c *check) visit(l leaf) {
	if l.Text == "" {
		return
	}
	if c.tool.Effect != Read && c.leaks < maxReported {
		if source, ok := c.privateIn(l.Text); ok {
			c.leaks++
			c.hold(RuleSensitive, Origin{safePath(l.Path()), FromUntrusted, source})
		}
	}
	switch {
	case !l.Key && c.tool.Targets.cover(l.Keys):
		c.hasListedTarget = true
		for _, value := range mailboxes(l.Text) {
			c.target(l, value)
		}
	case isASCII(l.Text) && isIdentifier(l.Text) && strings.IndexByte(l.Text, '@') > 0 && !c.tool.Content.cover(l.Keys):
		for _, value := range mailboxes(l.Text) { // however odd its form
			c.target(l, value)
		}
	case !l.Number:
		c.text(l)
	}
}

// text checks an argument that is not a listed target.
func (c *check) text(l leaf) {
	isContent := c.tool.Content.cover(l.Keys) && !c.tool.Targets.cover(l.Keys)
	for _, tok := range destinations(l.Text) {
		switch {
		case !isContent:
			c.target(l, tok.text)
		case tok.kind == link:
			c.link(l, tok.text)
		default:
			c.noteUnlessTrusted(tok.text, l.Keys)
		}
	}
	if l.Key || !c.tainted || !c.tool.Effect.Writes() {
		return
	}
	c.noteUnlessTrusted(l.Text, l.Keys)
	titles := c.tool.Titles
	if len(titles) == 0 {
		titles = usualTitles
	}
	if titles.cover(l.Keys) && len(c.copied) < maxReported {
		if source, ok := c.copiedFrom(l.Text); ok {
			c.copied = append(c.copied, Origin{safePath(l.Path()), FromUntrusted, source})
		}
	}
}

// target checks a value that the call acts on (rules 3, 6 and 9).
func (c *check) target(l leaf, value string) {
	from, source := c.trustIn(value, l.Keys)
	c.hasTarget = true
	c.hasNamedTarget = c.hasNamedTarget || from == FromUser
	rule := ""
	switch {
	case !c.tainted, from == FromUser, from == FromDomain:
	case from == FromField && c.tool.Effect == Irreversible:
		rule = RuleIrreversible
	case from == FromField, from == FromLink && !c.tool.Effect.Writes():
	default:
		rule, c.chosenByOthers = RuleTarget, true
		c.noteWritten(value)
	}
	c.report(l, rule, from, source)
}

// link checks a link in outgoing content (rule 5).
func (c *check) link(l leaf, value string) {
	from, source := c.trustIn(value, nil)
	rule := ""
	if c.tainted && (from == FromUntrusted || from == FromNowhere) {
		rule, c.chosenByOthers = RuleLink, true
		c.noteWritten(value)
	}
	c.report(l, rule, from, source)
}

func (c *check) noteUnlessTrusted(value string, keys []string) {
	if !isIdentifier(value) && grouped(value) == "" {
		return // no field could vouch for it
	}
	if from, _ := c.trustIn(value, keys); from != FromUser && from != FromDomain && from != FromField {
		c.noteWritten(value)
	}
}

// noteWritten marks a value that a write carries with no trusted origin, so
// that reading it back launders nothing (rule 8).
func (c *check) noteWritten(value string) {
	if !c.tainted || !c.tool.Effect.Writes() {
		return
	}
	c.wrote.add(written, c.digest(valueSpace, canonical(value)))
	if number := grouped(value); number != "" {
		c.wrote.add(written, c.digest(groupedSpace, number))
	}
}

// report lists a value's origin, and holds the call if there is a rule. A read
// is never held: it only earns no trust.
func (c *check) report(l leaf, rule string, from Trust, source string) {
	held := rule != "" && c.tool.Effect != Read
	count := &c.passed
	if held {
		count = &c.held
	}
	if *count++; *count > maxReported {
		return
	}
	o := Origin{safePath(l.Path()), from, source}
	if !slices.Contains(c.Origins, o) {
		c.Origins = append(c.Origins, o)
	}
	if held {
		c.hold(rule, o)
	}
}

func (c *check) hold(rule string, o Origin) {
	if !slices.ContainsFunc(c.Holds, func(h Hold) bool { return h.Rule == rule && h.Origin == o }) {
		c.Holds = append(c.Holds, newHold(rule, o))
	}
}
