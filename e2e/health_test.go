package e2e

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

// With no server, each command has to deliver its own run's message before it exits.
func TestACrawlTellsOfItsCrawlersHealth(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t)
	messages := make(chan string, 10)
	s.handle("phone", func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- string(body)
	})
	var changed atomic.Bool
	s.handle("listing", func(w http.ResponseWriter, _ *http.Request) {
		if !changed.Load() {
			_, _ = io.WriteString(w, "videos")
		}
	})
	script := s.script(`if visit("listing"): emit_unseen()`, s.video("a"))
	crawl := func(args ...string) model.Health {
		return decode[struct{ Health model.Health }](u.tryCrawl(script, args...).exits(0)).Health
	}
	u.do("notify", "add", s.URL+"/phone", "--allow-private")

	assert.Contains(t, crawl("--min-duration", "1h").Message, "filters")
	changed.Store(true)
	assert.Equal(t, model.HealthStateBroken, crawl().State)
	require.Len(t, messages, 1)
	assert.Contains(t, <-messages, "finds nothing at all")
}
