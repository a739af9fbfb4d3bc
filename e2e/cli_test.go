package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertKeys(t *testing.T, value any, keys string) {
	t.Helper()
	for key := range strings.FieldsSeq(keys) {
		assert.Contains(t, value, key)
	}
}

func TestDemo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.env = append(u.env, "TMPDIR="+u.home)

	done := u.do("demo")
	r := done.run()
	assert.Equal(t, "completed target_met", r.ending())
	assert.Equal(t, r.UniqueTarget, r.Imported)
	assert.Greater(t, len(r.Rounds), 1)
	assert.Equal(t, 1, r.Failed)
	reasons := map[string]bool{}
	for _, item := range r.Items {
		reasons[item.Reason] = true
		if v := item.Video; v != nil {
			assert.Equal(t, v.SHA256, hash(read(t, *v.MediaPath)))
			assert.Equal(t, "image/jpeg", http.DetectContentType(read(t, *v.ThumbnailPath)))
			assert.Equal(t, "video/mp4", http.DetectContentType(read(t, *v.PreviewPath)))
		}
	}
	assertKeys(t, reasons, "exact perceptual http_error")
	assert.NoDirExists(t, u.data, "the demo keeps out of the real library")
	assert.NotRegexp(t, `level=|WARN|ERROR|\x1b`, done.stderr.String(), "stderr is plain lines of progress")

	printed := decode[object](done)
	assertKeys(t, printed, "run_id crawler_id status stop_reason error unique_target imported duplicates failed rounds items")
	assertKeys(t, printed["rounds"].([]any)[0], "candidate_budget emitted")
	item := printed["items"].([]any)[0].(object)
	assertKeys(t, item, "source_id status reason message video")
	assertKeys(t, item["video"], "id crawler_id source_id title sha256 size_bytes duration_seconds width height media_path thumbnail_path preview_path")
}

func TestScanOfAList(t *testing.T) {
	t.Parallel()
	u, api := shared(t)
	s := newSite(t)
	s.file("", []byte("<title>Home</title>"))
	s.file("robots.txt", []byte("User-agent: *\nAllow: /\n"))
	domain := strings.TrimPrefix(s.URL, "http://")
	list := write(t, filepath.Join(t.TempDir(), "domains.csv"), []byte("\ufeffDomain\r\n"+domain+"\r\n"))

	done := u.do("scan", list, "--delay", "0", "--allow-private")
	result := decode[object](done)
	assert.Equal(t, []any{domain, true, []any{"/robots.txt"}}, []any{result["domain"], result["serving"], result["found"]})
	named := regexp.MustCompile(`Scanning 1 domain as (\S+)`).FindStringSubmatch(done.stderr.String())
	require.NotNil(t, named)
	api.record("scan", named[1])
}

func TestEmptyListsAndUnknownIDs(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, noun := range []string{"video", "run", "crawler"} {
		assert.Equal(t, object{noun + "s": []any{}}, decode[object](u.do(noun, "list")))
		missing := u.try(noun, "show", "nothing", "--json")
		assert.NotZero(t, missing.cmd.ProcessState.ExitCode())
		assert.Contains(t, missing.stderr.String(), "nothing")
		assert.Empty(t, missing.stdout.String())
	}
}

func TestWrongUsageMakesNothing(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t)
	script := s.listing()
	file := func(name, text string) string { return write(t, filepath.Join(u.home, name), []byte(text)) }
	for complaint, args := range map[string][]string{
		"frobnicate":   {"frobnicate"},
		"--targte":     {"crawl", script, "--targte", "1"},
		"--target":     {"crawl", script, "--target", "0"},
		"--config":     {"crawl", script, "--config", "{"},
		"--proxy":      {"crawl", script, "--proxy", strings.Replace(s.URL, "http", "gopher", 1)},
		"missing.py":   {"crawl", "missing.py"},
		"CRAWLER_NAME": {"crawl", file("nameless.py", "print('hello')\n")},
		"crawler.v9":   {"crawl", file("future.py", "CRAWLER_NAME = 'x'\nCRAWLER_PROTOCOL = 'crawler.v9'\n")},
	} {
		done := u.try(append(args, "--json")...).exits(2)
		assert.Contains(t, done.stderr.String(), complaint)
		assert.Empty(t, done.stdout.String())
		assert.NoDirExists(t, u.data, args)
	}
}

func TestMissingProgramIsNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t)

	done := u.tryCrawl(newSite(t).listing(), "--ffmpeg", filepath.Join(u.home, "ffmpeg"))
	assert.NotZero(t, done.cmd.ProcessState.ExitCode())
	assert.Contains(t, done.stderr.String(), "ffmpeg")
	assert.NoDirExists(t, filepath.Join(u.data, "postgres"))
}

// ordinaryUser is not root, whoever runs the tests.
func ordinaryUser(t *testing.T) *user {
	u := newUser(t)
	if os.Geteuid() != 0 {
		return u
	}
	const nobody = 65534
	u.account = &syscall.Credential{Uid: nobody, Gid: nobody}
	require.NoError(t, os.Chmod(filepath.Dir(u.home), 0o755))
	require.NoError(t, os.Chown(u.home, nobody, nobody))
	reachable := filepath.Join(u.home, "reelin")
	if os.Link(u.binary, reachable) != nil {
		require.NoError(t, exec.Command("cp", u.binary, reachable).Run())
	}
	u.binary = reachable
	return u
}

func TestOrdinaryUser(t *testing.T) {
	t.Parallel()
	u, s, clip := ordinaryUser(t), newSite(t), newClip(t)
	script := s.listing(s.file("a", clip))

	locked := filepath.Join(t.TempDir(), "locked")
	require.NoError(t, os.Mkdir(locked, 0o555))
	refused := u.tryCrawl(script, "--data", locked).exits(1).stderr.String()
	assert.Contains(t, refused, locked)
	assert.Equal(t, 1, strings.Count(refused, "\n"), refused)

	assert.Equal(t, clip, read(t, *u.crawl(script).video("a").MediaPath))
	assert.Len(t, u.videos(), 1)
}
