package services

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"syscall"
	"time"

	"github.com/interlock-guard/interlock/internal/api"
	"github.com/interlock-guard/interlock/internal/bus"
	"github.com/interlock-guard/interlock/internal/config"
	"github.com/interlock-guard/interlock/internal/view"
)

const defaultListen = "127.0.0.1:8080"

// listen takes the port at once, so that a clash shows before anything starts.
func (p *Process) listen(cfg config.Config) (net.Listener, error) {
	address := cmp.Or(cfg.Listen, defaultListen)
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the address %s is already in use; choose another port with --listen or INTERLOCK_LISTEN", address)
	} else if err != nil {
		return nil, fmt.Errorf("--listen or INTERLOCK_LISTEN: %w", err)
	}
	p.onClose(func() { _ = listener.Close() })
	reach := *listener.Addr().(*net.TCPAddr)
	if reach.IP.IsUnspecified() {
		reach.IP = net.IPv4(127, 0, 0, 1)
	}
	if cfg.TLSCert == "" && cfg.TLSKey == "" {
		p.URL = "http://" + reach.String()
		return listener, nil
	}
	certificate, err := tls.X509KeyPair([]byte(cfg.TLSCert), []byte(cfg.TLSKey))
	if err != nil {
		return nil, fmt.Errorf("INTERLOCK_TLS_CERT_FILE and INTERLOCK_TLS_KEY_FILE must name a certificate and its key, in PEM: %w", err)
	}
	p.URL = "https://" + reach.String()
	return tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}}), nil
}

// serve answers on the listener with the node's handlers, health and metrics.
func (p *Process) serve(listener net.Listener) {
	n := p.node
	n.HTTP.Handle("GET /metrics", n.Telemetry.Metrics)
	n.HTTP.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	// Verdicts go on while the lake is down, so readiness does not ask after it.
	n.HTTP.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		if _, err := n.View.Current(r.Context(), 0); err != nil {
			api.WriteProblem(w, api.Errorf(http.StatusServiceUnavailable, "%v", view.ErrStale))
			return
		}
		_, _ = io.WriteString(w, "ready\n")
	})
	server := &http.Server{
		Handler: n.HTTP, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("the HTTP server stopped", "error", err)
		}
	}()
	p.onClose(func() {
		// Long enough for a verdict that is nearly there; a long poll is cut.
		ctx, cancel := context.WithTimeout(context.Background(), bus.StepTimeout/3)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
	})
}
