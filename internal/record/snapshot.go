package record

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nuid"
)

// A snapshot lies among a session's records and has a change like them, but it
// answers nothing: it has no metadata, and is no row of the lake.
const snapshotStart = `{"specversion":"1.0","type":"interlock.snapshot.v1",`

// EncodeSnapshot gives the message that holds a change and nothing else.
func EncodeSnapshot[C any](change *C) ([]byte, error) {
	encoded, err := json.Marshal(change, json.OmitZeroStructFields(true))
	return fmt.Appendf(nil, `%s"source":"interlock","id":"%s","data":{"change":%s}}`, snapshotStart, nuid.Next(), encoded), err
}

// IsSnapshot reports whether [EncodeSnapshot] wrote the message.
func IsSnapshot(message []byte) bool { return bytes.HasPrefix(message, []byte(snapshotStart)) }
