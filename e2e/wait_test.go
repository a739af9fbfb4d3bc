package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestWaitsHoldUpNothingElseAndSayWhy(t *testing.T) {
	t.Parallel()
	u := newUser(t, "REELIN_DOWNLOADS=2")
	server := u.serve()

	t.Run("a host asks for a long pause", func(t *testing.T) {
		api, busy, other := server.client(t), newSite(t), newSite(t)
		var items []object
		for i := range 10 { // more than the download slots, and than a run has in flight
			items = append(items, busy.handle(fmt.Sprint(i), func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Retry-After", "600")
				w.WriteHeader(http.StatusTooManyRequests)
			}))
		}
		id := api.startRun(api.register(busy.listing(append(items, other.video("behind"))...)), 5)
		await(t, "the item behind them to be imported, and the others to say why they wait", func() bool {
			r := api.run(id)
			silent := func(item model.Item) bool { return !strings.Contains(item.Message, "asked for a pause until") }
			return r.Imported == 1 && len(r.Active) == len(items) && !slices.ContainsFunc(r.Active, silent)
		})
		assert.Equal(t, 1, u.in(t).crawl(other.listing(other.video("elsewhere"))).Imported)
		api.post("runs/"+id+"/cancel", nil).is(200)
		assert.Equal(t, len(items), api.run(id).Skipped)
		history, _ := api.history(id)
		assert.Contains(t, history, "EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED")
		api.record("crawl-waiting", id)
	})

	t.Run("a host's one connection is taken", func(t *testing.T) {
		u, api, slow, other := u.in(t), server.client(t), newSite(t), newSite(t)
		a, releaseA := slow.held("a", []byte("no video"))
		b, releaseB := slow.held("b", []byte("no video"))
		crawl := u.startCrawl(slow.listing(a, b), "--connections", "1", "--id", "narrow")
		await(t, "one item to say why it waits", func() bool { return strings.Contains(crawl.stderr.String(), "waiting for a free connection") })
		assert.Equal(t, 1, u.crawl(other.listing(other.video("elsewhere"))).Imported)
		releaseA()
		releaseB()
		outcomes := api.awaitRun(api.runsOf("narrow")[0].RunID).outcomes()
		assert.Equal(t, map[string]string{"a": "failed not_a_video", "b": "failed not_a_video"}, outcomes)
	})

	t.Run("the store's disk is not mounted", func(t *testing.T) {
		u, api, s := u.in(t), server.client(t), newSite(t)
		u.crawl(s.listing(s.video("before")))
		store := filepath.Join(u.data, "library")
		require.NoError(t, os.Rename(store, store+".unmounted"))

		crawl := u.startCrawl(s.listing(s.video("a")), "--id", "stranded")
		const cause = "Mount its disk"
		await(t, "the terminal to say why", func() bool { return strings.Contains(crawl.stderr.String(), cause) })
		waiting := api.runsOf("stranded")[0]
		assert.Contains(t, waiting.Waiting, cause)
		assert.Regexp(t, `id="waiting".*`+cause, string(api.get("/runs/"+waiting.RunID).is(200).body))
		assert.NoDirExists(t, store)

		require.NoError(t, os.Rename(store+".unmounted", store))
		r := crawl.wait(t).exits(0).run()
		assert.Equal(t, map[string]string{"a": "imported"}, r.outcomes())
		assert.Empty(t, r.Waiting)
		assert.Equal(t, 1, s.hits("a"))
	})
}
