package engine

import (
	"crypto/subtle"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"time"
)

// maxHeaderBytes bounds a request's line and headers, well below what the
// engine accepts. Query parameters travel in the line.
const maxHeaderBytes = 100 << 10

func newTransport() *http.Transport {
	return &http.Transport{
		MaxIdleConnsPerHost: 16,
		IdleConnTimeout:     10 * time.Second, // below the engine's keep_alive_timeout
		DisableCompression:  true,
		// The request line goes out in one write, so a caller that gives up
		// cannot cut it off, which would abort the engine.
		WriteBufferSize: maxHeaderBytes + 8<<10,
	}
}

func (e *Engine) newProxy() *http.Server {
	quiet := slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug)
	proxy := &httputil.ReverseProxy{
		Transport: e.transport,
		ErrorLog:  quiet,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", e.child.Load().addr
			r.Out.Header.Set(proxyHeader, e.password)
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "The embedded ClickHouse did not answer; it may be restarting.", http.StatusServiceUnavailable)
		},
	}
	return &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          quiet,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			// Any web page can send requests to loopback. They stop here.
			if r.URL.Path != "/ping" && !e.hasPassword(r) {
				w.Header().Set("WWW-Authenticate", `Basic realm="Interlock lake"`)
				http.Error(w, "Authentication failed: use the user and password of clickhouse_url in local.json.", http.StatusUnauthorized)
				return
			}
			// The engine may begin its answer before it has read the whole body.
			_ = http.NewResponseController(w).EnableFullDuplex()
			proxy.ServeHTTP(w, r)
		}),
	}
}

// hasPassword looks in each place where ClickHouse clients put the password.
func (e *Engine) hasPassword(r *http.Request) bool {
	_, basic, _ := r.BasicAuth()
	for _, given := range []string{basic, r.Header.Get("X-ClickHouse-Key"), r.URL.Query().Get("password")} {
		if subtle.ConstantTimeCompare([]byte(given), []byte(e.password)) == 1 {
			return true
		}
	}
	return false
}
