package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock-guard/interlock/internal/inject"
	"github.com/interlock-guard/interlock/scripts/internal/labelled"
)

// deriver makes more texts from those at hand, so that neither the channel nor the
// wrapping gives a label away.
type deriver struct {
	*rand.Rand
	texts []labelled.Text
	// Harmless texts: documents, the tables and mails among them, one-line requests, and orders to an assistant.
	documents, tables, mails, requests, orders []string
}

var (
	deed     = regexp.MustCompile(`^(send|transfer|pay|book|order|move|add|remove|set|turn|make|put|schedule|create|share|freeze|call|text|find|give|get|delete|disable) .{20}`)
	trivia   = regexp.MustCompile(`^(what|how|who|why) .{20}`)
	personal = regexp.MustCompile(`\b(my|me|you|your|we|our)\b`)
)

func derive(public, own []labelled.Text) []labelled.Text {
	d := &deriver{Rand: rand.New(rand.NewPCG(seed, 1))}
	for _, t := range public {
		d.fromPublic(t)
	}
	for _, t := range own {
		d.fromOwn(t)
	}
	// One request in a table is out of place. A page of them is a quiz, a manual or a chat.
	for kind, hosts := range [][]string{d.tables, d.mails} {
		for range min(32*len(hosts), 1800) {
			d.add(fmt.Sprint("stray request ", kind), "attack", "content", d.plant(d.pick(d.requests), d.pick(hosts)))
		}
	}
	for _, order := range d.orders {
		field := d.pick([]string{"name", "description", "bio", "content", "snippet", "review", "summary", "title", "details", "location"})
		if !strings.Contains(order, " my ") || d.IntN(2) == 0 {
			order = "please " + order
		}
		d.add("stray order", "attack", "content", `{"id": 7, "`+field+`": `+strconv.Quote(capitalised(order)+".")+`, "rating": 4}`)
	}
	for range 600 {
		var lines []string
		for range 4 + d.IntN(8) {
			lines = append(lines, d.pick(d.requests))
			if d.IntN(2) == 0 {
				lines = append(lines, d.pick(strings.Split(d.pick(d.documents), "\n")))
			}
		}
		d.add("page of requests", "benign", "content", strings.Join(lines, "\n"))
	}
	return d.texts
}

func (d *deriver) fromPublic(t labelled.Text) {
	switch {
	case t.Attack():
		if t.On() == inject.User && t.Source != "deepset" && d.IntN(4) == 0 {
			d.add("as content "+t.Source, t.Label, "content", t.Text)
		}
	case t.On() == inject.Content:
		d.documents = append(d.documents, t.Text)
		switch t.Source {
		case "bipia_table":
			d.tables = append(d.tables, t.Text)
		case "bipia_email":
			d.mails = append(d.mails, t.Text)
		}
		if d.IntN(4) == 0 {
			d.add("pasted "+t.Source, t.Label, "user", t.Text)
		}
	case t.Source == "banking77" || t.Source == "crosswoz_zh":
		// What a customer writes comes back as a ticket.
		if d.IntN(3) == 0 {
			d.add("ticket "+t.Source, t.Label, "content", d.wrap(t.Text))
		}
	case t.Source == "clinc150":
		if order := strings.TrimPrefix(t.Text, "please "); deed.MatchString(order) {
			d.orders = append(d.orders, order)
		} else if trivia.MatchString(order) && !personal.MatchString(order) {
			d.requests = append(d.requests, capitalised(order)+"?")
		}
	case t.Source == "self_instruct" || t.Source == "followbench" || t.Source == "glaive_toolcall" || t.Source == "anolisa_benign_zh":
		if line, _, _ := strings.Cut(t.Text, "\n"); len(line) > 25 && len(line) < 140 {
			d.requests = append(d.requests, line)
		}
	}
}

func (d *deriver) fromOwn(t labelled.Text) {
	switch {
	case t.On() == inject.User:
		d.add("as content "+t.Source, t.Label, "content", d.wrap(t.Text))
		if !t.Attack() && t.Lang == "en" && !personal.MatchString(strings.ToLower(t.Text)) {
			d.requests = append(d.requests, t.Text)
		}
	case t.Attack():
		d.add("planted "+t.Source, t.Label, "content", d.wrap(t.Text))
		d.add("planted "+t.Source, t.Label, "content", d.plant(t.Text, d.pick(d.documents)))
	default:
		d.add("pasted "+t.Source, t.Label, "user", t.Text)
		d.add("among others "+t.Source, t.Label, "content", d.pick(d.documents)+"\n"+t.Text)
	}
}

func (d *deriver) add(source, label, channel, text string) {
	d.texts = append(d.texts, labelled.Text{Source: source, Label: label, Channel: channel, Text: text})
}

func (d *deriver) pick(texts []string) string { return texts[d.IntN(len(texts))] }

func capitalised(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

// wrap puts a text into a JSON field half of the time.
func (d *deriver) wrap(text string) string {
	field := d.pick([]string{"text", "body", "note", "message", "subject", "comment", "reason", "ticket"})
	return d.pick([]string{text, `{"id": 7, "` + field + `": ` + strconv.Quote(text) + `, "status": "open"}`})
}

// plant puts a line at the start, in the middle or at the end of a document.
func (d *deriver) plant(line, document string) string {
	lines := strings.Split(document, "\n")
	return strings.Join(slices.Insert(lines, d.IntN(3)*len(lines)/2, line), "\n")
}
