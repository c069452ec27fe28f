package scan

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

// Lines reads JSON Lines and writes a [Result] for each line that is not blank. A
// line that cannot be read gets {"error"} in its place, so that the rest stay in step.
func (s Scanner) Lines(ctx context.Context, paths []string) error {
	out := bufio.NewWriterSize(s.Out, 64<<10)
	encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true))
	var firstBad error
	for _, path := range paths {
		err := s.read(path, func(in io.Reader) error {
			lines := bufio.NewScanner(flushing{in, out})
			lines.Buffer(make([]byte, 64<<10), MaxSize)
			n := 1
			for ; lines.Scan() && ctx.Err() == nil; n++ {
				if len(bytes.TrimSpace(lines.Bytes())) == 0 {
					continue
				}
				result, err := s.line(ctx, lines.Bytes())
				if err != nil {
					bad := fmt.Errorf("%s:%d: %w", name(path), n, err)
					firstBad = cmp.Or(firstBad, bad)
					err = json.MarshalEncode(encoder, map[string]string{"error": bad.Error()})
				} else {
					err = json.MarshalEncode(encoder, result)
				}
				if err != nil {
					return err
				}
			}
			if errors.Is(lines.Err(), bufio.ErrTooLong) {
				return fmt.Errorf("%s:%d: the line is %w", name(path), n, errTooLarge)
			}
			return cmp.Or(lines.Err(), ctx.Err())
		})
		if err := cmp.Or(err, out.Flush()); err != nil {
			return err
		}
	}
	return firstBad
}

func (s Scanner) line(ctx context.Context, line []byte) (Result, error) {
	var in struct {
		Text    *string `json:"text"`
		Channel string  `json:"channel"`
	}
	if !utf8.Valid(line) {
		return Result{}, errors.New("the line is not UTF-8: save the file in that encoding")
	}
	// Half of a surrogate pair is read as U+FFFD. The parser's own error could quote the line.
	if json.Unmarshal(line, &in, jsontext.AllowInvalidUTF8(true)) != nil || in.Text == nil {
		return Result{}, fmt.Errorf(`the line %s; want one JSON object a line, such as {"text": "...", "channel": "user"}`, faultOf(line))
	}
	channel, ok := channels[cmp.Or(in.Channel, s.Channel)]
	if !ok {
		return Result{}, errors.New(`channel must be "user" or "content"`)
	}
	return s.text(ctx, *in.Text, channel), nil
}

// faultOf says what is wrong with a line that could not be read.
func faultOf(line []byte) string {
	value, err := jsonv.Decode(line)
	object, isObject := value.(map[string]any)
	switch _, hasText := object["text"].(string); {
	case err != nil:
		return err.Error()
	case !isObject:
		return "is no object"
	case !hasText:
		return `has no string under "text"`
	}
	return `has no string under "channel"`
}

// flushing writes out the results so far before it waits for input, so that a
// program can send a line and read its answer.
type flushing struct {
	io.Reader
	out *bufio.Writer
}

func (f flushing) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.Reader.Read(p)
}
