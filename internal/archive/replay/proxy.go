// Package replay puts a web archive between a program and the web, as an HTTP
// proxy that records what the program fetches or answers it from what was
// recorded. It also compares the items of a replayed crawl with the original's.
package replay

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/elazarl/goproxy"
)

// StallTimeout suits the client that fetches for a proxy. The program behind
// the proxy has time limits of its own, and ours should not come first.
const StallTimeout = 5 * time.Minute

// Options configure a [Proxy].
type Options struct {
	// Transport answers the requests: one that records, [Replay] or [Patch].
	Transport http.RoundTripper
	// Dir is an existing folder for the certificate file.
	Dir string
	// Port is the loopback port to listen on. Zero picks a free one.
	Port int
}

// Proxy is an HTTP proxy on loopback. Its password and its certificate
// authority are its own, and the authority's key is never written down.
type Proxy struct {
	url       url.URL
	caFile    string
	transport http.RoundTripper
	server    *http.Server
	listener  *listener

	ctx    context.Context
	cancel context.CancelFunc
	mu     sync.Mutex
	busy   sync.WaitGroup // exchanges under way; added to under mu
}

// Start begins to serve. Ending ctx aborts the exchanges; Close must still be called.
func Start(ctx context.Context, opts Options) (*Proxy, error) {
	ca, caFile, err := newAuthority(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("make the proxy's certificate: %w", err)
	}
	l, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(opts.Port)))
	if err != nil {
		return nil, fmt.Errorf("start the proxy: %w", err)
	}
	p := &Proxy{
		url:    url.URL{Scheme: "http", User: url.UserPassword("reelin", rand.Text()), Host: l.Addr().String()},
		caFile: caFile, transport: opts.Transport, listener: &listener{Listener: l, open: map[net.Conn]bool{}},
	}
	p.ctx, p.cancel = context.WithCancel(ctx)

	quiet := log.New(io.Discard, "", 0)
	tunnel := &goproxy.ConnectAction{Action: goproxy.ConnectMitm, TLSConfig: goproxy.TLSConfigFromCA(ca)}
	inner := goproxy.NewProxyHttpServer()
	inner.Logger = quiet
	inner.OnRequest().HandleConnectFunc(func(host string, _ *goproxy.ProxyCtx) (*goproxy.ConnectAction, string) {
		return tunnel, host
	})
	// Every request is answered here, so goproxy's own transport never dials.
	inner.OnRequest().DoFunc(func(req *http.Request, _ *goproxy.ProxyCtx) (*http.Request, *http.Response) {
		return req, p.answer(req)
	})
	p.server = &http.Server{
		Handler: p.authenticate(inner), ReadHeaderTimeout: time.Minute, ErrorLog: quiet,
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) },
	}
	go p.server.Serve(p.listener) //nolint:errcheck // it ends at Close
	return p, nil
}

// URL is the proxy's address, with its password.
func (p *Proxy) URL() string { return p.url.String() }

// Env returns the variables that send a program through the proxy and make
// OpenSSL, Python's requests, curl and Node trust it.
func (p *Proxy) Env() []string {
	env := []string{"NO_PROXY=", "no_proxy="}
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"} {
		env = append(env, name+"="+p.URL())
	}
	for _, name := range []string{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"} {
		env = append(env, name+"="+p.caFile)
	}
	return env
}

// closeGrace is how long Close lets the recorder finish bodies that the client
// has abandoned.
const closeGrace = 2 * time.Second

// Close drops every client, and returns once no exchange is under way.
func (p *Proxy) Close() {
	_ = p.server.Close()
	p.listener.closeAll() // the server has forgotten the tunnels
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.cancel()
	defer time.AfterFunc(closeGrace, p.cancel).Stop()
	p.busy.Wait()
}

func (p *Proxy) authenticate(next http.Handler) http.Handler {
	want, _ := p.url.User.Password()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asServer := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
		if _, password, _ := asServer.BasicAuth(); subtle.ConstantTimeCompare([]byte(password), []byte(want)) != 1 {
			w.Header().Set("Proxy-Authenticate", `Basic realm="reelin"`)
			http.Error(w, "This proxy needs the password in its URL.", http.StatusProxyAuthRequired)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func dropHopHeaders(header http.Header) {
	for _, name := range [...]string{
		"Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection",
		"Te", "Trailer", "Transfer-Encoding", "Upgrade",
	} {
		header.Del(name)
	}
}

func (p *Proxy) answer(in *http.Request) *http.Response {
	if strings.EqualFold(in.Header.Get("Upgrade"), "websocket") {
		return refusal(in, http.StatusNotImplemented, "WebSockets cannot be archived")
	}
	p.mu.Lock()
	if p.ctx.Err() != nil {
		p.mu.Unlock()
		return refusal(in, http.StatusServiceUnavailable, "the proxy is closing")
	}
	p.busy.Add(1)
	p.mu.Unlock()

	// The proxy's context, not the client's: the recorder reads on after a
	// client that has seen enough.
	req := in.Clone(p.ctx)
	req.RequestURI, req.Close = "", false
	dropHopHeaders(req.Header)
	resp, err := p.transport.RoundTrip(req)
	if err != nil {
		p.busy.Done()
		return failure(in, err)
	}
	dropHopHeaders(resp.Header)
	client, _ := in.Context().Value(connKey{}).(net.Conn)
	resp.Body = &relayed{ReadCloser: resp.Body, client: client, done: sync.OnceFunc(p.busy.Done)}
	resp.Request, resp.Close = in, false
	return resp
}

type connKey struct{}

// relayed is a body on its way to the client.
type relayed struct {
	io.ReadCloser
	client net.Conn // nil in a tunnel, which goproxy breaks off itself
	done   func()
}

// Read breaks the connection if the body does. Otherwise net/http would end the
// chunks properly, and a part would pass for the whole.
func (r *relayed) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if err != nil && err != io.EOF && r.client != nil {
		_ = r.client.Close()
	}
	return n, err
}

func (r *relayed) Close() error {
	defer r.done()
	return r.ReadCloser.Close()
}

// listener remembers its open connections.
type listener struct {
	net.Listener
	mu   sync.Mutex
	open map[net.Conn]bool
}

func (l *listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[c] = true
	return &conn{c, l}, nil
}

func (l *listener) closeAll() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for c := range l.open {
		_ = c.Close()
	}
}

type conn struct {
	net.Conn
	from *listener
}

func (c *conn) Close() error {
	c.from.mu.Lock()
	delete(c.from.open, c.Conn)
	c.from.mu.Unlock()
	return c.Conn.Close()
}
