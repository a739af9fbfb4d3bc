package recipe

import (
	"net/http"
	"sync"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// proxyClients are a crawl's connections through its recipe's own proxies.
type proxyClients struct {
	mu      sync.Mutex
	clients []*httpx.Client
}

// usesProxies reports whether the recipe's proxies carry its pages. A proxy that
// the user gave the crawler wins over them.
func (c *Crawl) usesProxies() bool {
	return c.recipe.Requests.proxies() != nil && c.env.Options != nil && c.env.Options.Proxy == ""
}

// through returns a transport through one of the recipe's proxies.
func (c *Crawl) through(proxy string) (http.RoundTripper, error) {
	options := *c.env.Options
	options.Proxy = proxy
	if c.env.Archive != nil {
		options.Wrap = c.env.Archive.Wrap
	}
	client, err := httpx.New(options)
	if err != nil {
		return nil, err
	}
	c.proxied.mu.Lock()
	defer c.proxied.mu.Unlock()
	c.proxied.clients = append(c.proxied.clients, client)
	return c.transport(client.Transport()), nil
}

func (p *proxyClients) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, client := range p.clients {
		client.Close()
	}
}
