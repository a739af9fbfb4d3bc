package httpx

import "net/http"

// Via returns a view of c, with its connections and cookies, whose exchanges
// also pass through wrap, as they do through [Options.Wrap].
func (c *Client) Via(wrap func(http.RoundTripper) http.RoundTripper) *Client {
	view, agent := *c, c.exchange.(userAgent)
	agent.next = wrap(agent.next)
	view.exchange = agent
	return &view
}

// Jar returns c's cookies, for a caller that uses [Client.Transport].
func (c *Client) Jar() http.CookieJar { return c.jar }
