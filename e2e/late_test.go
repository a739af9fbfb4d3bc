package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reelin-dev/reelin/internal/model"
)

// listingScript can resolve only what this very process has discovered.
const listingScript = `import json, sys, urllib.error, urllib.request
CRAWLER_NAME = "Late"
CRAWLER_PROTOCOL = "crawler.v3"
CRAWLER_FEEDS = '[{"id": "none", "default": true}, {"id": "a teaser b c"}]'
SITE = %q
names = json.load(open(sys.argv[2]))["feed_id"].split()
discovered = set()
for line in sys.stdin:
    c = json.loads(line)
    def say(type, **fields): print(json.dumps({"type": type, "request_id": c["request_id"], **fields}))
    if c["type"] == "discover":
        discovered.update(names)
        say("page", items=[{"discovery_key": name, "locator": {}} for name in names], next_cursor=None)
    elif c["type"] == "resolve":
        name = c["candidate"]["discovery_key"]
        assert name in discovered
        try:
            token = urllib.request.urlopen(f"{SITE}/watch/{name}").read().decode()
            say("item", discovery_key=name, source_id=name, title=name, media={"type": "url", "url": f"{SITE}/{name}?token={token}"})
        except urllib.error.HTTPError as error:
            say("error", scope="item", code="not_found" if error.code == 404 else "auth_required", message=str(error), retryable=False)
    else:
        say("stopped")
        break
`

func TestVersion3ScriptThroughACrashAnExpiryAndARetry(t *testing.T) {
	t.Parallel()
	u, s, marker := newUser(t), newSite(t), rand.Text()
	script := write(t, filepath.Join(t.TempDir(), marker+".py"), fmt.Appendf(nil, listingScript, s.URL))
	var token atomic.Int64
	watch := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, token.Load()) }
	s.handle("watch/teaser", watch)
	s.handle("watch/b", watch)
	clip := newClip(t)
	s.handle("b", func(w http.ResponseWriter, r *http.Request) {
		switch given, _ := strconv.ParseInt(r.FormValue("token"), 10, 64); {
		case given < token.Load():
			http.Error(w, "expired", http.StatusForbidden)
		case given == 0:
			<-r.Context().Done()
		default:
			serving(clip)(w, r)
		}
	})

	first := u.startCrawl(script, "--target", "1", "--feed", "a teaser b c", "--title-reject", "^teaser$")
	s.awaitHit("b")
	first.crash(t)
	requireNoneNaming(t, marker)
	token.Add(1)
	r := u.crawl(script, "--target", "1")
	assert.Equal(t, "completed target_met", r.ending())
	assert.Equal(t, map[string]string{"key:a": "failed not_found", "teaser": "skipped filtered", "b": "imported"}, r.outcomes())
	assert.Equal(t, []int{1, 1, 2, 0}, []int{s.hits("watch/a"), s.hits("watch/teaser"), s.hits("watch/b"), s.hits("watch/c")})

	short := u.tryCrawl(script, "--target", "1").run()
	s.handle("watch/a", watch)
	s.video("a")
	assert.Equal(t, map[string]string{"a": "imported"}, u.do("run", "retry", short.RunID, "--allow-private").run().outcomes())

	s.handle("watch/c", func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "", http.StatusUnauthorized) })
	refused := u.tryCrawl(script).exits(1)
	assert.Equal(t, "failed script_failed", refused.run().ending())
	assert.Equal(t, []int{2, 1, 1}, []int{s.hits("watch/c"), s.hits("watch/teaser"), s.hits("watch/b") - 1})
}

// resolvesAgainInASecondRound crawls a site whose first link to each video has expired.
func resolvesAgainInASecondRound(t *testing.T, u *user) {
	s, clip := newSite(t), newClip(t)
	s.handle("watch/b", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, s.hits("watch/b")) })
	s.handle("b", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("token") == "1" {
			http.Error(w, "expired", http.StatusGone)
			return
		}
		serving(clip)(w, r)
	})
	script := write(t, filepath.Join(t.TempDir(), "late.py"), fmt.Appendf(nil, listingScript, s.URL))
	r := u.crawl(script, "--feed", "a teaser b c", "--target", "1", "--budget", "2", "--archive", "pages")
	assert.Equal(t, map[string]string{"key:a": "failed not_found", "key:teaser": "failed not_found", "b": "imported"}, r.outcomes())
	assert.Equal(t, []int{2, 4}, r.budgets())

	replayed := decode[model.CheckReport](u.do("check", r.CrawlerID, "--replay", r.RunID))
	assert.Len(t, replayed.Items, 3)
	assert.Len(t, *replayed.Changes, 1, "the link is the one that expired")
	assert.Equal(t, []int{1, 2, 0}, []int{s.hits("watch/a"), s.hits("watch/b"), s.hits("watch/c")})
}
