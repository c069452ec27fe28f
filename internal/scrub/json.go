package scrub

import (
	"strconv"
	"strings"

	"github.com/interlock-guard/interlock/internal/normal"
	"github.com/interlock-guard/interlock/internal/sensitive"
)

// maxPathBytes bounds the paths of one value's findings; later findings have none.
const maxPathBytes = 64 << 10

// JSON scrubs the keys, strings and numbers of a JSON value and keeps its shape;
// a masked number becomes a string. The result's Text and Stored are JSON. A
// value that is not JSON is blocked.
func (s *Scrubber) JSON(value []byte, scope Scope) Result {
	w := jsonWalk{Scrubber: s, scope: scope}
	sent, err := normal.Rewrite(value, func(str normal.String) string { return w.visit(&str) })
	if err != nil {
		return Result{Text: "null", Stored: "null", Blocked: true, BlockedBy: "INVALID_JSON"}
	}
	w.result.Text = string(sent)
	if w.result.Stored = w.result.Text; w.differs {
		// The value was valid a moment ago.
		stored, _ := normal.Rewrite(value, w.replayStored())
		w.result.Stored = string(stored)
	}
	return w.result
}

type jsonWalk struct {
	*Scrubber
	scope  Scope
	result Result
	// visited counts the strings. stored holds those that change for the store, and
	// differs says that the caller gets one in another form.
	visited int
	stored  []storedString
	differs bool
	// name is the last "name" or "key", which says what a "value" is.
	name string
	// listed is the field of the policy's that the walk is inside, and listedDepth how many keys lead to it.
	listed      string
	listedDepth int
	// sentKeys and storedKeys hold the keys with a stand-in, which must stay distinct.
	sentKeys, storedKeys keySet
	pathBytes            int
	dirtyKeys            bool
}

type storedString struct {
	index int
	text  string
}

func (w *jsonWalk) visit(str *normal.String) string {
	w.visited++
	var progress sensitive.Progress
	if str.Key {
		w.enter(str.Text, len(str.Keys))
	} else {
		w.finder.InField(&progress, w.fieldOf(str), str.Text)
	}
	if len(w.scope.Outside) > 0 {
		progress.Pending = append(progress.Pending, w.scope.Outside[str.Text]...)
	}
	matches, _ := w.finder.Continue(&progress, str.Text, true)
	if len(matches) == 0 && (!str.Key || !strings.Contains(str.Text, "[")) {
		return str.Text
	}
	known := len(w.result.Findings)
	sent, stored := w.rewrite(str.Text, matches, w.scope, &w.result, nil)
	if str.Key {
		w.dirtyKeys = w.dirtyKeys || len(matches) > 0
		sent, stored = w.sentKeys.distinct(str, sent), w.storedKeys.distinct(str, stored)
	}
	if found := w.result.Findings[known:]; len(found) > 0 && w.pathBytes < maxPathBytes {
		path := w.path(str)
		for i := 0; i < len(found) && w.pathBytes < maxPathBytes; i++ {
			found[i].Path, w.pathBytes = path, w.pathBytes+len(path)
		}
	}
	if w.differs = w.differs || sent != stored; stored != str.Text {
		w.stored = append(w.stored, storedString{w.visited, stored})
	}
	return sent
}

// enter notes a key at a depth.
func (w *jsonWalk) enter(key string, depth int) {
	if depth <= w.listedDepth {
		w.listed = ""
	}
	if w.listed == "" && w.finder.Field(key) != "" {
		w.listed, w.listedDepth = key, depth
	}
}

// fieldOf returns the name that says most about a value.
func (w *jsonWalk) fieldOf(str *normal.String) string {
	field := str.Field
	switch {
	case w.listed != "" && len(str.Keys) > w.listedDepth && str.Keys[w.listedDepth] == w.listed:
		field = w.listed
	case strings.EqualFold(field, "name") || strings.EqualFold(field, "key"):
		w.name = str.Text
	case w.name != "" && strings.EqualFold(field, "value"):
		field, w.name = w.name, ""
	}
	return field
}

// path returns the string's pointer, without what was found in the keys on the way.
func (w *jsonWalk) path(str *normal.String) string {
	if !w.dirtyKeys {
		return str.Path()
	}
	keys := strings.Split(str.Path(), "/")
	for i, key := range keys {
		if found := w.finder.Find(pointerEscapes.Replace(key)); len(found) > 0 {
			keys[i] = sensitive.Mask(found[0].Type)
		}
	}
	return strings.Join(keys, "/")
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func (w *jsonWalk) replayStored() func(normal.String) string {
	visited := 0
	return func(str normal.String) string {
		if visited++; len(w.stored) > 0 && w.stored[0].index == visited {
			str.Text, w.stored = w.stored[0].text, w.stored[1:]
		}
		return str.Text
	}
}

// keySet tells apart the keys of an object that masking makes equal.
type keySet struct {
	// counts is by the path of the object and the key, and size is that of all the paths.
	counts map[string]int
	size   int
}

// distinct numbers key, which stands for str, if its object has it already.
func (k *keySet) distinct(str *normal.String, key string) string {
	if !strings.Contains(key, "[") {
		return key
	}
	if k.counts == nil {
		k.counts = map[string]int{}
	}
	if k.size > maxPathBytes {
		// Paths cost too much by now, so each masked key gets a number that no other has.
		if k.size++; key != str.Text {
			key += " (" + strconv.Itoa(k.size) + ")"
		}
		return key
	}
	path := str.Path()
	k.size += len(path)
	for object := path[:strings.LastIndexByte(path, '/')+1]; ; {
		k.counts[object+key]++
		if k.counts[object+key] == 1 {
			return key
		}
		key += " (" + strconv.Itoa(k.counts[object+key]) + ")"
	}
}
