package sse

import (
	"bufio"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestRead(t *testing.T) {
	const stream = "\uFEFFdata: one\r\n\r\n: comment\n\nevent: x\ndata:two\ndata:lines\n\n\n\ndata: last"
	var got []string
	take := func(data []byte) bool {
		got = append(got, string(data))
		return true
	}
	if err := Read(iotest.OneByteReader(strings.NewReader(stream)), 100, take); err != nil {
		t.Fatal(err)
	}
	if want := []string{"one", "two\nlines", "last"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	if err := Read(strings.NewReader(strings.Repeat("data: more\n", 100)), 100, take); !errors.Is(err, bufio.ErrTooLong) {
		t.Fatalf("an event past the limit: %v", err)
	}
}
