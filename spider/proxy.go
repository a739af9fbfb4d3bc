package spider

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// A ProxyProvider names the proxies to use: http, https, socks5 or socks5h
// URLs, or HOST:PORT. It is asked again every five minutes, and when all of
// them are benched. If none works even then, the crawl ends with an error.
type ProxyProvider interface {
	Proxies(ctx context.Context) ([]string, error)
}

// ProxyList is a fixed list of proxies.
type ProxyList []string

// Proxies implements [ProxyProvider].
func (l ProxyList) Proxies(context.Context) ([]string, error) { return l, nil }

// ProxyURL is the URL of a list of proxies, of at most 1 MiB: a JSON array of
// strings, or one a line, with # for comments. Like the proxies themselves, it
// may be at a private address.
type ProxyURL string

// Proxies implements [ProxyProvider].
func (u ProxyURL) Proxies(ctx context.Context) ([]string, error) {
	list, err := u.load(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the proxy list at %s: %w", httpx.Redact(string(u)), err)
	}
	return list, nil
}

func (u ProxyURL) load(ctx context.Context) ([]string, error) {
	const maxBytes = 1 << 20
	client, err := httpx.New(httpx.Options{AllowPrivate: true})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, string(u), nil)
	if err != nil {
		return nil, httpx.ErrURL
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("status %d", resp.StatusCode)
	}
	text, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, maxBytes))
	if err != nil {
		return nil, err
	}
	if text, err = textfile.Decode(text); err != nil {
		return nil, err
	}
	var list []string
	if json.Unmarshal(text, &list) == nil {
		return list, nil
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			list = append(list, line)
		}
	}
	return list, nil
}
