package stack

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/reelin-dev/reelin/internal/config"
)

// shutdownGrace is how long requests under way may delay a shutdown.
const shutdownGrace = 5 * time.Second

// listen binds the public address and returns the URL by which users reach it.
func listen(cfg config.Config) (net.Listener, string, error) {
	var secure *tls.Config
	if cfg.TLSCert != "" || cfg.TLSKey != "" {
		pair, err := readKeyPair(cfg.TLSCert, cfg.TLSKey)
		if err != nil {
			return nil, "", fmt.Errorf("--tls-cert and --tls-key need a PEM certificate and its key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	listener, err := net.Listen("tcp", cfg.Listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, "", fmt.Errorf("another program is listening on %s: stop it, or choose another address with --listen", cfg.Listen)
	} else if err != nil {
		return nil, "", fmt.Errorf("cannot listen on %s: choose another address with --listen (%w)", cfg.Listen, err)
	}

	address := listener.Addr().(*net.TCPAddr)
	host, _, _ := net.SplitHostPort(cfg.Listen) // Listen has parsed it
	if address.IP.IsUnspecified() {
		host = "localhost"
	}
	scheme := "http://"
	if secure != nil {
		scheme, listener = "https://", tls.NewListener(listener, secure)
	}
	url := cmp.Or(strings.TrimRight(cfg.PublicURL, "/"), scheme+net.JoinHostPort(host, strconv.Itoa(address.Port)))
	return listener, url, nil
}

// serveHTTP serves handler on those listeners that are not nil, and returns the
// function that shuts them down.
func serveHTTP(handler http.Handler, log *slog.Logger, listeners ...net.Listener) (stop func()) {
	closing, endStreams := context.WithCancel(context.Background())
	// No limit on a whole request or answer: uploads and playback take long.
	server := &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if endless(r) {
				ctx, cancel := context.WithCancel(r.Context())
				defer cancel()
				defer context.AfterFunc(closing, cancel)()
				r = r.WithContext(ctx)
			}
			handler.ServeHTTP(w, r)
		}),
	}
	var serving sync.WaitGroup
	for _, listener := range listeners {
		if listener == nil {
			continue
		}
		serving.Go(func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				log.Error("no longer listening", "address", listener.Addr(), "error", err)
			}
		})
	}
	server.RegisterOnShutdown(endStreams)
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), shutdownGrace)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close()
		}
		serving.Wait()
	}
}

// endless reports whether r asks for an answer that a shutdown cannot wait for:
// an event stream, or one of the Temporal Web UI's long polls.
func endless(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/events") || strings.HasPrefix(r.URL.Path, "/temporal/")
}
