package bus_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
)

func TestAFeedSkipsNothingWhateverBefallsItsConsumer(t *testing.T) {
	b := bustest.New(t)
	stream := ok(b.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "FED", Subjects: []string{"fed"}}))
	sizes := []int{10, 10, 10, 4000, 4000, 9000, 10, 10, 10, 10, 10, 10}
	for _, size := range sizes {
		ok(b.Append(t.Context(), &nats.Msg{Subject: "fed", Data: make([]byte, size)}))
	}
	feed := b.Feed("FED")
	reads := func(what string, after, last uint64, want ...uint64) {
		t.Helper()
		page, err := feed.Read(t.Context(), bus.Page{After: after, Last: last, Messages: 3, Bytes: 5000}, nil)
		var got []uint64
		for _, msg := range page {
			if got = append(got, msg.Seq); msg.Subject != "fed" || len(msg.Data) != sizes[msg.Seq-1] || msg.Time.IsZero() {
				t.Errorf("%s: message %d has %d bytes on %q, from %v", what, msg.Seq, len(msg.Data), msg.Subject, msg.Time)
			}
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", what, got, err, want)
		}
	}
	consumers := func() (names []string) {
		for name := range stream.ConsumerNames(t.Context()).Name() {
			names = append(names, name)
		}
		return names
	}

	reads("a bound on messages", 0, 12, 1, 2, 3)
	reads("a bound on bytes", 3, 12, 4)
	reads("the message that did not fit", 4, 12, 5)
	reads("a message larger than a page", 5, 12, 6)
	reads("the last message", 6, 7, 7)

	for _, name := range consumers() {
		ok(ok(stream.Consumer(t.Context(), name)).Next(jetstream.FetchMaxWait(time.Minute)))
	}
	reads("after a message was lost", 7, 9, 8, 9)
	for _, name := range consumers() {
		if err := stream.DeleteConsumer(t.Context(), name); err != nil {
			t.Fatal(err)
		}
	}
	reads("after the consumer was lost", 9, 12, 10, 11, 12)
	reads("from an earlier place", 1, 3, 2, 3)

	if err := stream.DeleteMsg(t.Context(), 8); err != nil {
		t.Fatal(err)
	}
	reads("past a hole", 6, 9, 7, 9)
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if page, err := feed.Read(ctx, bus.Page{After: 6, Last: 8, Messages: 3, Bytes: 5000}, nil); err == nil {
		t.Errorf("a page up to a message that is gone has %d messages", len(page))
	}
}
