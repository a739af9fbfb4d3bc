package httpx

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseProxy(t *testing.T) {
	t.Parallel()
	for raw, want := range map[string]string{
		"HTTP://u:p%40@host:3128/": "http://u:p%40@host:3128/", "host:8080": "http://host:8080", "socks5h://[::1]": "socks5h://[::1]",
	} {
		u, err := ParseProxy(" " + raw + "\n")
		require.NoError(t, err)
		assert.Equal(t, want, u.String())
	}
	for _, raw := range []string{"", "host", "socks4://u:secret@host", "http://u:secret@", "http://u:secret%@host", "http://u:1/secret@host", "http://host:99999"} {
		_, err := ParseProxy(raw)
		require.Error(t, err, raw)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestHTTPProxyIsExemptFromTheAddressRuleAndItsTargetsAreNot(t *testing.T) {
	t.Parallel()
	h := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Proxy-Authorization"))
	})
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		proxy := start(h)
		t.Cleanup(proxy.Close)
		c := newClient(t, Options{Proxy: strings.Replace(proxy.URL, "//", "//u:p@", 1)})
		c.wire.base.TLSClientConfig = proxy.Client().Transport.(*http.Transport).TLSClientConfig
		assert.Equal(t, "http://site.example/v?a=%2F Basic dTpw", mustGet(t, c, "http://site.example/v?a=%2F"))
		_, err := get(t, c, proxy.URL)
		require.ErrorIs(t, err, ErrPrivateAddress)
	}
}

// socksProxy is a SOCKS5 server that connects nowhere: it answers the tunnelled
// request itself, with the credentials and the host that it was given.
func socksProxy(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		read := func(n byte) []byte {
			buf := make([]byte, n)
			_, _ = io.ReadFull(conn, buf)
			return buf
		}
		read(read(2)[1]) // the methods on offer
		_, _ = conn.Write([]byte{5, 2})
		user := read(read(2)[1])
		password := read(read(1)[0])
		_, _ = conn.Write([]byte{1, 0})
		var host string
		if isName := read(4)[3] == 3; isName {
			host = string(read(read(1)[0]))
		} else {
			host = net.IP(read(4)).String()
		}
		read(2)
		_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
		_, _ = http.ReadRequest(bufio.NewReader(conn))
		_, _ = fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n%s:%s %s", user, password, host)
	}()
	return listener.Addr().String()
}

func TestSOCKS(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "u:p site.example", mustGet(t, newClient(t, Options{Proxy: "socks5h://u:p@" + socksProxy(t)}), "http://site.example/"))
	assert.Equal(t, "u:p 127.0.0.1", mustGet(t, newClient(t, Options{Proxy: "socks5://u:p@" + socksProxy(t), AllowPrivate: true}), "http://localhost/"))

	_, err := resolveHere(t.Context(), "localhost:80", Options{})
	require.ErrorIs(t, err, ErrPrivateAddress)
}
