// Package sse reads server-sent events.
package sse

import (
	"bufio"
	"bytes"
	"io"

	"github.com/interlock-guard/interlock/internal/jsonv"
)

// Read gives the data of each event to take, until that returns false. An event
// of more than limit bytes is [bufio.ErrTooLong].
func Read(body io.Reader, limit int, take func(data []byte) bool) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, limit)
	var data []byte
	for more := true; more; {
		more = lines.Scan()
		if line, ok := bytes.CutPrefix(jsonv.TrimBOM(lines.Bytes()), []byte("data:")); ok {
			if data = append(append(data, line...), '\n'); len(data) > limit {
				return bufio.ErrTooLong
			}
		}
		if len(lines.Bytes()) > 0 || lines.Err() != nil {
			continue
		}
		if data = bytes.TrimSpace(data); len(data) > 0 && !take(data) {
			return nil
		}
		data = nil
	}
	return lines.Err()
}
