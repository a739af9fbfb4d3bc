package e2e

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestVersion2Script(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	item := s.handle("a", func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != s.URL+"/watch/a" || r.Header.Get("X-Player") != "web" {
			http.Error(w, "no hotlinking", http.StatusForbidden)
			return
		}
		serving(clip)(w, r)
	})
	script := s.script(`CRAWLER_PROTOCOL = "crawler.v2"
assert job["protocol"] == CRAWLER_PROTOCOL and job["mode"] == "crawl"
assert time.strptime(job["run_id"][:16], "%Y%m%dT%H%M%SZ")
assert (job["unique_target"], job["candidate_budget"], job["target_new"]) == (2, 52, 52)
assert job["config"] == {"section": "birds"} and isinstance(job["network"], dict)
assert job["limits"]["max_runtime_seconds"] == 10800 and job["limits"]["idle_timeout_seconds"] == 300
assert os.path.isdir(job["output_dir"]) and sys.stdin.read() == ""
print("crawler", job["crawler_id"], "is reading page 1", file=sys.stderr)
emit({"type": "progress", "checked": 7, "emitted": 0, "message": "page 1"})
emit_unseen()
emit({"type": "done", "stats": {"checked": 7, "emitted": 1}})`,
		with(item, "detail_url", s.URL+"/watch/a", "media_headers", object{"X-Player": "web"}, "thumbnail_url", s.URL+"/missing.jpg",
			"author", "Ada", "tags", []string{"heron", "river"}, "category", "Birds", "description", "At dawn.",
			"published_at", "2024-05-06T07:08:09Z", "quality", "90p"))

	r := u.crawl(script, "--target", "2", "--config", `{"section": "birds"}`)
	assert.Equal(t, "completed source_exhausted", r.ending())
	assert.Equal(t, 1, r.Rounds[0].Emitted)
	v := r.video("a")
	assert.Equal(t, []string{"Clip a", "Ada", "Birds", "At dawn.", "90p", s.URL + "/watch/a"},
		[]string{v.Title, v.Author, v.Category, v.Description, v.Quality, v.DetailURL})
	assert.Equal(t, []string{"heron", "river"}, v.Tags)
	assert.Equal(t, time.Date(2024, 5, 6, 7, 8, 9, 0, time.UTC), v.PublishedAt.UTC())
	assert.Equal(t, []int{160, 90, len(clip)}, []int{v.Width, v.Height, int(v.SizeBytes)})
	assert.InDelta(t, 4, v.DurationSeconds, 0.11)
	assert.Equal(t, hash(clip), v.SHA256)
	assert.Contains(t, u.try("run", "logs", r.RunID).exits(0).stdout.String(), "crawler "+r.CrawlerID+" is reading page 1")
}

func TestOldVersion1Script(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	s.file("a", clip)
	s.video("b")
	script := s.script(`assert job["protocol"] == "crawler.v1" and job["config"] == {}
print("Starting the crawl...")
emit({"type": "error", "message": "page 2 is missing"})
emit({"item": {"source_id": 17, "title": "Nested", "media": {"url": SITE + "/a"}, "tags": "a, b", "duration_seconds": float("nan")}})
emit({"type": "ITEM", "title": "No id", "detail_url": SITE + "/watch/2", "media_url": "../a"})
emit({"source_id": "视频/3 ", "title": "Strange id", "media_url": SITE + "/b", "author": None})`)

	r := u.crawl(script)
	assert.Equal(t, []int{2, 1, 0}, []int{r.Imported, r.Duplicates, r.Failed})
	seen := u.seen(r.CrawlerID)
	assert.Len(t, seen, 3)
	assert.Contains(t, seen, "17")
	assert.Contains(t, seen, "视频/3 ")

	again := u.crawl(script)
	assert.Equal(t, 3, again.Duplicates)
	assert.Equal(t, 2, s.hits("a"), "the id that was made up is stable")
}

func TestHugeLogLineAndBrokenText(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s := newSite(t)
	script := s.script(`sys.stderr.write("x" * 5_000_000 + "\n")
sys.stderr.buffer.write(b"log \x00 \xff end\n")
line = json.dumps({**ITEMS[0], "title": "nul \0 surrogate \ud800 byte BAD end"})
sys.stdout.buffer.write(line.encode().replace(b"BAD", b"\xff") + b"\n")`, s.video("a"))

	r := u.crawl(script)
	assert.Regexp(t, `^nul [^\x00]*surrogate .*byte .*end$`, r.video("a").Title)
	log := u.try("run", "logs", r.RunID).exits(0).stdout.String()
	assert.Less(t, len(log), 16<<10)
	assert.Regexp(t, `log [^\x00]*end`, log)
	assert.True(t, utf8.ValidString(log))
}

func TestLongChineseTitleIsFoundAndExported(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip, title := newSite(t), newClip(t), strings.Repeat("河边的苍鹭在捕鱼", 15)
	r := u.crawl(s.listing(with(s.file("a", clip), "title", title)))
	assert.Equal(t, title, r.video("a").Title)
	assert.Len(t, u.videos("苍鹭", "--crawler", r.CrawlerID), 1)

	dir := t.TempDir()
	u.do("video", "export", dir, "--crawler", r.CrawlerID)
	exported := map[string][]byte{}
	for _, path := range filesIn(t, filepath.Join(dir, r.CrawlerID)) {
		assert.True(t, utf8.ValidString(path), "%q", path)
		assert.True(t, strings.HasPrefix(filepath.Base(path), "河边的苍鹭"), path)
		exported[filepath.Ext(path)] = read(t, path)
	}
	assert.Equal(t, clip, exported[".mp4"])
	assert.Contains(t, string(exported[".nfo"]), title)
	assert.Equal(t, "image/jpeg", http.DetectContentType(exported[".jpg"]))
}

func filesIn(t *testing.T, dir string) (paths []string) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// stubbornChild is Python that starts a process which outlives the script,
// keeps its stdout open and has marker in its command line.
func stubbornChild(marker string) string {
	return fmt.Sprintf(`subprocess.Popen(["/bin/sh", "-c", "trap '' INT TERM; while sleep 1; do :; done", %q])`+"\n", marker)
}

func TestChildThatKeepsStdoutOpenIsEnded(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	marker := rand.Text()

	assert.Equal(t, "completed source_exhausted", u.crawl(newSite(t).script(stubbornChild(marker))).ending())
	requireNoneNaming(t, marker)
}

func TestCancelEndsAScriptThatIgnoresSignals(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s, marker := newSite(t), rand.Text()
	slow, _ := s.held("slow", nil)
	crawl := u.startCrawl(s.script(stubbornChild(marker)+`signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
emit_unseen()
time.sleep(3600)`, slow), "--id", "deaf-"+strings.ToLower(marker))
	s.awaitHit("slow")

	cancelled := decode[model.Run](u.do("run", "cancel", "deaf-"+strings.ToLower(marker)))
	assert.EqualValues(t, "cancelled", cancelled.Status)
	r := crawl.wait(t).exits(1).run()
	assert.Equal(t, "cancelled cancelled", r.ending())
	assert.Equal(t, map[string]string{"slow": "skipped run_ended"}, r.outcomes())
	requireNoneNaming(t, marker)
	requireNoneNaming(t, r.RunID)
	api.recordWithChildren("crawl-cancelled", r.RunID)
}

// localFiles is Python that downloads each item itself.
const localFiles = `for item in unseen():
    path = os.path.join(job["output_dir"], item["source_id"] + ".mp4")
    with open(path, "wb") as file:
        file.write(visit(item["source_id"]))
    emit({"source_id": item["source_id"], "title": item["title"], "media_local_file": path})
`

func TestLocalFiles(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	outside := write(t, filepath.Join(t.TempDir(), "mine.mp4"), clip)
	script := s.script(localFiles+`link = os.path.join(job["output_dir"], "link.mp4")
os.symlink(job["config"]["outside"], link)
for name, path in {"outside": job["config"]["outside"], "link": link, "missing": link + ".part"}.items():
    emit({"source_id": name, "title": name, "media_local_file": path})`,
		s.file("a", clip), s.file("text", []byte("no video")))

	r := u.crawl(script, "--config", fmt.Sprintf(`{"outside": %q}`, outside))
	assert.Equal(t, map[string]string{
		"a": "imported", "text": "failed not_a_video",
		"outside": "failed invalid_item", "link": "failed invalid_item", "missing": "failed invalid_item",
	}, r.outcomes())
	assert.Equal(t, clip, read(t, *r.video("a").MediaPath))
	assert.Equal(t, clip, read(t, outside))
}

// proxyTo starts a proxy with a password, which leads to the site alone and
// marks what it passes on with a Via header.
func proxyTo(s *site, password string) (proxyURL string) {
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.Out.Header.Set("Via", "1.1 test") }}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("ada:"+password)):
			w.WriteHeader(http.StatusProxyAuthRequired)
		case "http://"+r.URL.Host != s.URL:
			w.WriteHeader(http.StatusBadGateway)
		default:
			forward.ServeHTTP(w, r)
		}
	}))
	s.t.Cleanup(proxy.Close)
	return "http://ada:" + password + "@" + proxy.Listener.Addr().String()
}

func TestRequestsScriptThroughAProxy(t *testing.T) {
	t.Parallel()
	u, _ := shared(t)
	s, clip := newSite(t), newClip(t)
	for name, content := range map[string][]byte{"list": []byte(`<a class="clip" href="/a">Heron &amp; egret</a>`), "a": clip} {
		s.handle(name, func(w http.ResponseWriter, r *http.Request) {
			assert.NotEmpty(t, r.Header.Get("Via"), "%s was asked for directly", name)
			serving(content)(w, r)
		})
	}
	script := s.script(`import bs4, requests
assert job["network"]["proxy_url"] == os.environ["https_proxy"]
page = requests.get(SITE + "/list")
page.raise_for_status()
for link in bs4.BeautifulSoup(page.text, "lxml").select("a.clip"):
    emit({"source_id": link["href"][1:], "title": link.text, "media_url": SITE + link["href"]})`)

	v := u.crawl(script, "--proxy", proxyTo(s, rand.Text()), "--python", testenv.Python(t)).video("a")
	assert.Equal(t, "Heron & egret", v.Title)
	assert.Equal(t, hash(clip), v.SHA256)
}

func TestCheckStoresNothing(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t)
	script := s.script("CRAWLER_PROTOCOL = \"crawler.v2\"\nprint(\"hello\")\nemit_unseen()", s.video("a"), s.item("dead"))

	report := decode[model.CheckReport](u.try("check", script, "--allow-private", "--json").exits(1))
	require.Len(t, report.Items, 2)
	assert.Equal(t, []string{"", "http_error"}, []string{report.Items[0].Reason, report.Items[1].Reason})
	assert.GreaterOrEqual(t, len(report.Problems), 2, "the stray line and the missing done")
	assert.NoDirExists(t, u.data)
}
