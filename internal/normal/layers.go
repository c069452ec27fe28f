package normal

// MaxDepth is how many encodings, one inside another, [Layers] undoes.
const MaxDepth = 3

// Encoding names the way in which a [Layer] was written.
type Encoding string

// The encodings.
const (
	Base64 Encoding = "base64"
	Hex    Encoding = "hex"
	// Escaped is percent encoding, HTML character references, \uXXXX and \xXX.
	Escaped Encoding = "escaped"
	// Invisible is text spelled in tag characters or variation selectors.
	Invisible Encoding = "invisible"
)

// Layer is readable text that was encoded in a part of another.
type Layer struct {
	// Text is decoded and folded.
	Text string
	// Encoding is the outermost one.
	Encoding Encoding

	folded  View
	decoded View
	at      int // where the encoded part starts in the parent's text
	parent  *Layer
	outer   View // the folding of the original, for a layer with no parent
}

// Origin maps Text[start:end] to the original. Escapes map exactly; any part of
// another encoding maps to all of it.
func (l *Layer) Origin(start, end int) (int, int) {
	start, end = l.decoded.Origin(l.folded.Origin(start, end))
	if l.parent != nil {
		return l.parent.Origin(l.at+start, l.at+end)
	}
	return l.outer.Origin(l.at+start, l.at+end)
}

// Layers returns the readable texts that are encoded in s, whose folded form the
// caller has at hand. Hashes, keys and images yield none. The layers of one depth
// are together at most a few times as long as s.
func Layers(s string, folded View) []*Layer {
	return appendLayers(nil, s, folded, nil, 1)
}

// appendLayers looks in a text and its folded form; parent is the layer they belong to.
func appendLayers(layers []*Layer, s string, folded View, parent *Layer, depth int) []*Layer {
	add := func(l Layer) {
		l.folded = Fold(l.decoded.Text)
		l.Text = l.folded.Text
		if parent != nil {
			l.Encoding = parent.Encoding
		}
		layers = append(layers, &l)
		if depth < MaxDepth {
			layers = appendLayers(layers, l.decoded.Text, l.folded, &l, depth+1)
		}
	}
	if len(folded.edits) > 0 {
		// Folding drops invisible text, so its offsets skip that step.
		unfolded := parent
		if parent != nil {
			unfolded = &Layer{decoded: parent.decoded, at: parent.at, parent: parent.parent, outer: parent.outer}
		}
		invisibleRuns(s, func(at int, decoded View) {
			add(Layer{Encoding: Invisible, decoded: decoded, at: at, parent: unfolded})
		})
	}
	found := func(encoding Encoding, at int, decoded View) {
		add(Layer{Encoding: encoding, decoded: decoded, at: at, parent: parent, outer: folded})
	}
	binaryRuns(folded.Text, found)
	escapedRuns(folded.Text, found)
	return layers
}

// whole is the view of size bytes that were decoded as one piece.
func whole(decoded []byte, size int) View {
	return View{Text: string(decoded), edits: []edit{{size: int32(len(decoded)), was: int32(size)}}}
}
