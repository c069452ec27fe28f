package bus_test

import (
	"crypto/rand"
	"net/url"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/bus/bustest"
)

func ok[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestScanSkipsNothingWhenAPageHasAHole(t *testing.T) {
	b := bustest.New(t)
	// The stream serves no pages itself. These lack their second message.
	ok(b.JS.CreateStream(t.Context(), jetstream.StreamConfig{Name: "HOLES", Subjects: []string{"holes"}}))
	for range 4 {
		ok(b.Append(t.Context(), &nats.Msg{Subject: "holes", Data: []byte("x")}))
	}
	first := true
	ok(b.Conn.Subscribe("$JS.API.DIRECT.GET.HOLES", func(request *nats.Msg) {
		for _, pair := range [][2]string{{"0", "2"}, {"3", "4"}} {
			if first {
				_ = request.RespondMsg(&nats.Msg{Data: []byte("x"), Header: nats.Header{
					jetstream.StreamHeader: {"HOLES"}, jetstream.SubjectHeader: {"holes"}, "Nats-Num-Pending": {"1"},
					jetstream.LastSequenceHeader: {pair[0]}, jetstream.SequenceHeader: {pair[1]},
					jetstream.TimeStampHeaer: {time.Now().Format(time.RFC3339Nano)},
				}})
			}
		}
		first = false // the later ones never come
	}))
	var seen []uint64
	err := b.Scan(t.Context(), "HOLES", "holes", 0, func(s bus.Stored) error { seen = append(seen, s.Seq); return nil })
	if err != nil || !slices.Equal(seen, []uint64{1, 2, 3, 4}) {
		t.Errorf("got %v, %v", seen, err)
	}
}

func TestJoinKeepsTheOwnersLimits(t *testing.T) {
	b := bustest.Connect(t, bustest.Start(t, bus.Sizing{LogBytes: 1 << 20}))
	if err := b.Join(t.Context(), bus.Sizing{LogBytes: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	if limit := ok(b.JS.Stream(t.Context(), bus.Shard(0).Stream())).CachedInfo().Config.MaxBytes; limit != 1<<20 {
		t.Errorf("the limit is now %d", limit)
	}
}

func TestJoinMakesWhatALoneServerLacksOrForgot(t *testing.T) {
	options := bus.ServerOptions{Dir: t.TempDir(), Password: rand.Text()}
	server := ok(bus.StartServer(options))
	b := bustest.Connect(t, server)
	if err := b.Join(t.Context(), bus.Sizing{}); err != nil {
		t.Fatal(err)
	}
	ok(b.JS.Consumer(t.Context(), bus.Steps, "toolgate"))
	options.Port = ok(strconv.Atoi(ok(url.Parse(server.URL())).Port()))
	server.Close()
	defer ok(bus.StartServer(options)).Close()
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		_, err := b.JS.Consumer(t.Context(), bus.Steps, "history")
		if err == nil {
			return
		}
		if time.Now().After(giveUp) {
			t.Fatal(err)
		}
	}
}
