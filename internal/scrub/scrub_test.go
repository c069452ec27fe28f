package scrub_test

import (
	"testing"

	"github.com/interlock-guard/interlock/internal/scrub"
)

func TestJSONKeepsItsShape(t *testing.T) {
	s, err := scrub.New(scrub.Config{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	got := s.JSON([]byte(`{"env": ["DB_PASSWORD=plum-42-kite", 1]}`), scrub.Scope{Direction: scrub.ToModel})
	if want := `{"env": ["DB_PASSWORD=[SECRET]", 1]}`; got.Text != want {
		t.Errorf("got %s, want %s", got.Text, want)
	}
}
