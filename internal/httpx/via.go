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
