package sensitive

import "strings"

// Context is what the words so far say about the values that follow. It holds no text.
type Context struct {
	// Cue is what the nearest telling word announced.
	Cue cue `json:"c,omitzero"`
	// Age is the distance from that word: two for a word, one for a Chinese
	// character or a pause, none for a filler such as "number" or "is".
	Age uint8 `json:"a,omitzero"`
	// Previous is the last word, if it can start a phrase.
	Previous uint16 `json:"p,omitzero"`
	// AfterNumber says that the last token was a number, which this one may continue.
	AfterNumber bool `json:"n,omitzero"`
}

const (
	wordAge = 2
	// How far a cue reaches.
	adjacent = 0
	near     = 2 * wordAge
	inReach  = 7 * wordAge
)

// cue is what a word announces.
type cue uint8

const (
	noCue cue = iota
	// cueUnknown stands for whatever came before the words that were read.
	cueUnknown
	// cueLabel announces a number that is harmless, such as an order's.
	cueLabel
	cueVersion
	cuePhone
	// cueCall is a weaker cuePhone: "reach", "contact".
	cueCall
	cueCard
	cueIBAN
	cueSSN
	cueIP

	cueNational
	cuePassport
	cueLicense
	cuePlate

	// The cues of secrets, from the one that says least.
	cueKey
	cueToken
	cuePIN
	cueCookie
	cueSecret
	cuePassword
)

// isUrgent reports whether the cue can make a value of a token that has no form of its own.
func (c cue) isUrgent() bool { return c.namesDocument() || c.namesSecret() }

func (c cue) namesDocument() bool { return c >= cueNational && c <= cuePlate }
func (c cue) namesSecret() bool   { return c >= cueKey }

// cued reports whether the cue stands within an age.
func (c *Context) cued(by cue, age uint8) bool { return c.Cue == by && c.Age <= age }

// pass moves on over something that says nothing.
func (c *Context) pass(age uint8) {
	c.Previous, c.AfterNumber = 0, false
	if c.Age += age; c.Age > inReach {
		c.Cue, c.Age = noCue, 0
	}
}

func (c *Context) pause() { c.pass(1) }

// reading is what a token turned out to be.
type reading struct {
	// role is that of its last word.
	role role
	// told says that one of the words before set the cue.
	told bool
	// secret is the cue of a secret among its words, and lastly whether it ends the token.
	secret cue
	lastly bool
	// unsure says that it may end a phrase, whose start was not read.
	unsure bool
}

// read takes in one word or phrase.
func (c *Context) read(m meaning) reading {
	switch {
	case m.role == telling, m.role == fallback && (c.Cue == noCue || c.Age > adjacent):
		c.Cue, c.Age = m.cue, 0
	case m.role == ordinary:
		c.pass(wordAge)
	}
	c.AfterNumber = false
	if m.role == telling && m.cue.namesSecret() {
		return reading{role: telling, secret: m.cue, lastly: true}
	}
	return reading{role: m.role}
}

func (c *Context) readWord(text string) reading {
	w := lookUp(text)
	if w == nil {
		c.pass(wordAge)
		return reading{}
	}
	m := w.meaning
	if c.Previous != 0 {
		for _, p := range w.phrases {
			if p.first == c.Previous {
				m = meaning{role: telling, cue: p.cue}
			}
		}
	}
	unsure := !c.knowsWord() && len(w.phrases) > 0
	r := c.read(m)
	r.unsure = unsure
	if text != "s" { // as in "driver's licence"
		c.Previous = w.id
	}
	return r
}

// readWords takes in a token such as DB_PASSWORD or phoneNumber, which counts as one word.
// If a number is glued to its cue, as in tel5550123, it stops there and returns where.
func (c *Context) readWords(token string) (r reading, cut int) {
	age := c.Age
	for i := 0; i < len(token); {
		if classes[token[i]]&letter == 0 && token[i] < 0x80 {
			i++
			continue
		}
		end := wordEnd(token, i)
		word := c.readWord(token[i:end])
		if word.role == telling {
			r.secret, r.told = word.secret, true
		}
		r.role, r.lastly, r.unsure = word.role, word.lastly, r.unsure || word.unsure
		if word.role == telling && i == 0 && c.Cue > cueVersion && !c.Cue.namesSecret() {
			if rest := strings.TrimLeft(token[end:], "._-"); len(rest) > 0 && (rest[0] == '+' || classes[rest[0]]&digit != 0) {
				return r, len(token) - len(rest)
			}
		}
		if !r.told {
			c.Age = min(c.Age, age+wordAge)
		}
		i = end
	}
	return r, 0
}

// wordEnd returns the end of the word at i: a run of letters, up to a change of case as in "apiKey" or "APIKey".
func wordEnd(token string, i int) int {
	end := capitalsEnd(token, i)
	for end < len(token) && (classes[token[end]]&lower != 0 || token[end] >= 0x80) {
		end++
	}
	return end
}

// capitalsEnd returns the end of the capitals at i, without a last one that starts the next word.
func capitalsEnd(token string, i int) int {
	end := i
	for end < len(token) && classes[token[end]]&upper != 0 {
		end++
	}
	if end-i > 1 && end < len(token) && classes[token[end]]&lower != 0 {
		return end - 1
	}
	return end
}
