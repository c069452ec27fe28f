package step

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/interlock-guard/interlock/events"
)

// asSchemasRead takes the spellings that a schema lets pass and Go does not: a
// count such as 1.0, and a time with a small t or z.
var asSchemasRead = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(func(data []byte, count *int) error {
		var number float64
		err := json.Unmarshal(data, &number)
		*count = int(number)
		return err
	}),
	json.UnmarshalFunc(func(data []byte, at *time.Time) error {
		var text string
		if err := json.Unmarshal(data, &text); err != nil || text == "" {
			return err
		}
		return at.UnmarshalText([]byte(strings.ToUpper(text)))
	}),
))

// Data reads the event's data, which the gateway has checked.
func Data[T events.Data](s *Step) (T, error) {
	var data T
	err := json.Unmarshal(s.Event.Data, &data, asSchemasRead)
	return data, err
}
