package e2e

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSecretsAreWrittenAndNeverRead(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, clip := newSite(t), newClip(t)
	secret := map[string]string{}
	for _, name := range []string{"config", "proxy", "cookie", "header", "signature"} {
		secret[name] = rand.Text()
	}
	headers, query := object{"Authorization": "Bearer " + secret["header"]}, "?signature="+secret["signature"]
	good := s.handle("a", func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "Bearer "+secret["header"], r.Header.Get("Authorization"))
		assert.Equal(t, "session="+secret["cookie"], r.Header.Get("Cookie"))
		serving(clip)(w, r)
	})
	script := s.script(`print(job, file=sys.stderr)
emit_unseen()
sys.exit("could not sign in with " + job["config"]["api_token"] + " at " + os.environ["HTTP_PROXY"])`,
		with(good, "headers", headers, "media_url", s.URL+"/a"+query),
		with(s.item("dead"), "headers", headers, "media_url", s.URL+"/dead"+query))
	cookies := write(t, filepath.Join(t.TempDir(), "cookies.txt"), []byte("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\t"+secret["cookie"]+"\n"))

	done := u.tryCrawl(script, "--proxy", proxyTo(s, secret["proxy"]), "--cookies", cookies,
		"--config", fmt.Sprintf(`{"api_token": %q}`, secret["config"])).exits(1)
	r := done.run()
	require.Equal(t, map[string]string{"a": "imported", "dead": "failed http_error"}, r.outcomes())
	require.Contains(t, r.Error, "could not sign in")

	shown := map[string]string{"stdout": done.stdout.String(), "stderr": done.stderr.String(), "the server's log": common.server.stderr.String()}
	for _, path := range []string{
		"crawlers?limit=1000", "crawlers/" + r.CrawlerID, "runs?crawler_id=" + r.CrawlerID, "runs/" + r.RunID, "runs/" + r.RunID + "/items",
		"runs/" + r.RunID + "/logs", "runs/" + r.RunID + "/events", "videos/" + r.video("a").ID, "/metrics",
	} {
		shown[path] = string(api.get(path).is(200).body)
	}
	history, children := api.history(r.RunID)
	require.Contains(t, history, `"run_id":"`+r.RunID, "payloads are decoded")
	require.Len(t, children, 2)
	shown["the run's history"] = history
	for child := range children {
		shown[child], _ = api.history(child)
	}
	for place, text := range shown {
		for name, value := range secret {
			assert.False(t, strings.Contains(text, value), "the %s secret is in %s", name, place)
		}
	}
}

func TestScriptsDoNotInheritOurSecrets(t *testing.T) {
	t.Parallel()
	token := rand.Text()
	u, s := newUser(t, "REELIN_TOKEN="+token, "AWS_SECRET_ACCESS_KEY="+token, "BIRD=heron"), newSite(t)
	s.handle("report", func(_ http.ResponseWriter, r *http.Request) {
		assert.Contains(t, r.FormValue("env"), "heron")
		assert.False(t, strings.Contains(r.FormValue("env"), token))
	})

	u.crawl(s.script(`visit("report?" + urllib.parse.urlencode({"env": list(os.environ.values())}))`))
	assert.Equal(t, 1, s.hits("report"))
}
