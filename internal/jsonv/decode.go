// Package jsonv reads JSON that others wrote, strictly and without losing the
// value of a number. Its errors never quote the input.
package jsonv

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 64

// Exact arithmetic on a number past these bounds would take time without end.
const (
	maxNumberLength = 400
	maxExponent     = 400
	// maxGrowth bounds the zeros that exponents add to the canonical spelling.
	maxGrowth = 1 << 20
)

var (
	errDepth  = fmt.Errorf("nests deeper than %d levels", MaxDepth)
	errNumber = fmt.Errorf("has a number with more than %d digits or an exponent beyond %d", maxNumberLength, maxExponent)
	errGrowth = fmt.Errorf("has exponents that would add more than %d digits to its numbers", maxGrowth)
)

// TrimBOM drops the byte-order mark that some editors put first.
func TrimBOM(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// Decode reads one JSON value into maps, slices, strings, booleans, nil and
// [encoding/json.Number]. An error reads as the end of a sentence about the input.
func Decode(data []byte) (any, error) {
	d := &decoder{Decoder: jsontext.NewDecoder(bytes.NewBuffer(data))}
	value, err := decode(d)
	if err != nil {
		return nil, explain(err)
	}
	if end := d.InputOffset(); len(bytes.TrimSpace(data[end:])) > 0 {
		return nil, fmt.Errorf("is not valid JSON: more follows the value, after byte %d", end)
	}
	return value, nil
}

func explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("is empty, where JSON was expected")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("is not valid JSON: it ends too early")
	case !ok:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("has a duplicate key at byte %d", syntax.ByteOffset)
	case strings.Contains(syntax.Err.Error(), "UTF-8"):
		return fmt.Errorf("is not valid UTF-8 at byte %d", syntax.ByteOffset)
	}
	return fmt.Errorf("is not valid JSON at byte %d", syntax.ByteOffset)
}

type decoder struct {
	*jsontext.Decoder
	growth int
}

func decode(d *decoder) (any, error) {
	token, err := d.ReadToken()
	if err != nil {
		return nil, err
	}
	if d.StackDepth() > MaxDepth {
		return nil, errDepth
	}
	switch token.Kind() {
	case '{':
		return decodeObject(d)
	case '[':
		return decodeArray(d)
	case '"':
		return token.String(), nil
	case '0':
		return d.number(token.String())
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func decodeObject(d *decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		name := token.String()
		if object[name], err = decode(d); err != nil {
			return nil, err
		}
	}
}

func decodeArray(d *decoder) (any, error) {
	array := []any{}
	for d.PeekKind() != ']' {
		element, err := decode(d)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := d.ReadToken()
	return array, err
}

func (d *decoder) number(text string) (any, error) {
	if len(text) > maxNumberLength {
		return nil, errNumber
	}
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.Atoi(text[at+1:])
		if err != nil || exponent > maxExponent || exponent < -maxExponent {
			return nil, errNumber
		}
		// A number that grows to no more than about three times its length is ordinary.
		if d.growth += max(0, max(exponent, -exponent)-2*len(text)); d.growth > maxGrowth {
			return nil, errGrowth
		}
	}
	return stdjson.Number(text), nil
}
