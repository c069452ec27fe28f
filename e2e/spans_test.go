package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
)

// collectSpans starts an OTLP collector. It returns the setting that sends spans
// there, and a function that gives the bytes of those received so far.
func collectSpans(t *testing.T) (setting string, collected func() []byte) {
	var mu sync.Mutex
	var spans []byte
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		spans = append(spans, body...)
	}))
	t.Cleanup(collector.Close)
	return "OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL, func() []byte {
		mu.Lock()
		defer mu.Unlock()
		return bytes.Clone(spans)
	}
}
