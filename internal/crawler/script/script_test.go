package script

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestJobFile(t *testing.T) {
	t.Parallel()
	spec := newSpec(t, v2+`
assert sys.argv[1] == "--job" and sys.stdin.read() == "" and os.path.isdir(job["output_dir"])
item("a", description=json.dumps(job), author=open(job["seen_source_ids_file"]).read())`)
	spec.RunID, spec.CrawlerID, spec.Config = "20260609T120000Z-a", "test", json.RawMessage("null")
	spec.WriteSeen = func(w io.Writer) error {
		_, err := io.WriteString(w, "视频/1\n7\n")
		return err
	}
	outcome, sink := mustRun(t, spec)
	require.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 1}, outcome)
	assert.Equal(t, "视频/1\n7", sink.items[0].Author)

	var job protocol.Job
	require.NoError(t, json.Unmarshal([]byte(sink.items[0].Description), &job))
	assert.WithinDuration(t, time.Now().Add(3*time.Hour), job.Limits.DeadlineAt, 5*time.Minute)
	assert.True(t, filepath.IsAbs(job.SeenFile) && filepath.IsAbs(job.OutputDir))
	assert.NoFileExists(t, job.SeenFile)
	assert.Equal(t, protocol.Job{
		Protocol: "crawler.v2", Mode: "crawl", RunID: spec.RunID, CrawlerID: "test", UniqueTarget: 10, CandidateBudget: 100, TargetNew: 100,
		SeenFile: job.SeenFile, OutputDir: job.OutputDir, Config: json.RawMessage("{}"),
		Limits: &protocol.JobLimits{
			MaxRuntimeSeconds: 10800, DeadlineAt: job.Limits.DeadlineAt, ProgressIntervalSeconds: 60, IdleTimeoutSeconds: 300, CandidateIdleTimeoutSeconds: 1800,
		},
	}, job)
}

func TestBudget(t *testing.T) {
	t.Parallel()
	for printed, want := range map[string]protocol.Ending{"3": protocol.Finished, "4": protocol.OverBudget, "10**9": protocol.OverBudget} {
		spec := newSpec(t, "for i in range("+printed+"): item(i)")
		spec.Budget = 3
		outcome, sink := mustRun(t, spec)
		assert.Equal(t, protocol.Outcome{Ending: want, Emitted: 3}, outcome)
		assert.Len(t, sink.items, 3)
	}
}

func TestBadLinesCostOnlyThemselves(t *testing.T) {
	t.Parallel()
	outcome, sink := mustRun(t, newSpec(t, `
print("Starting")
print("x" * (5 << 20))
item("untitled", title=None)
item("big", unknown="x" * (3 << 20))
emit(type="progress", checked="5", message="page 2")
sys.stdout.write(json.dumps({"source_id": "last", "title": "no newline", "media_url": "http://a.test/v"}))`))
	assert.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 3}, outcome)
	assert.Len(t, sink.items, 2)
	assert.ErrorContains(t, sink.problems[0], "title")
	assert.Equal(t, []protocol.Progress{{Checked: 5, Emitted: 2, Message: "page 2"}}, sink.progress)
	assert.Equal(t, []string{"warning: stdout line 1: skipped, as it is not JSON: Starting", "warning: stdout line 2: longer than 4 MiB, skipped"}, sink.log)
}

func TestTextIsUTF8WhateverTheLocale(t *testing.T) {
	t.Parallel()
	spec := newSpec(t, `
item("a", title="海\ud800\0!")
sys.stderr.buffer.write(b"10%\r\x1b[1m99%\x00 \xff\x1b[0m\r\n")`)
	spec.Env = []string{"LC_ALL=C", "PYTHONCOERCECLOCALE=0"}
	_, sink := mustRun(t, spec)
	assert.Equal(t, "海\uFFFD!", sink.items[0].Title)
	assert.Equal(t, []string{"99% \uFFFD"}, sink.log)
}

func TestLogIsCutButKeepsItsEnd(t *testing.T) {
	t.Parallel()
	outcome, sink := mustRun(t, newSpec(t, `
log("海" * 2_000_000)
for i in range(3000): log(i, "x" * 1000)
item("a")
raise RuntimeError("the last word")`))
	assert.Len(t, sink.items, 1)
	assert.InDelta(t, maxLogLineBytes-2, len(sink.log[0]), 2)
	assert.InDelta(t, 1<<20-5000, len(sink.logText()), 5000)
	assert.Contains(t, sink.logText(), "lines are left out here")
	assert.Equal(t, "RuntimeError: the last word", sink.log[len(sink.log)-1])
	assert.Equal(t, protocol.Failed, outcome.Ending)
	assert.Regexp(t, `(?s)^the script exited with status 1\n.*test\.py.*RuntimeError: the last word$`, outcome.Error)
}

func TestFailureQuotesAnErrorEventWhenStderrIsEmpty(t *testing.T) {
	t.Parallel()
	outcome, _ := mustRun(t, newSpec(t, `emit(type="error", message="login failed"); sys.exit(3)`))
	assert.Regexp(t, `(?s)status 3.*login failed$`, outcome.Error)
}

func TestLocalFiles(t *testing.T) {
	t.Parallel()
	_, sink := mustRun(t, newSpec(t, `
out = job["output_dir"]
other = os.path.dirname(sys.argv[2]) + "/v.mp4"
for path in (out + "/v.mp4", other): open(path, "w").close()
os.symlink("v.mp4", "inside"); os.symlink(other, "outside"); os.mkfifo("fifo")
for path in (out + "/v.mp4", "inside", "outside", "../job/v.mp4", "fifo", "missing"):
    item(path, media_url=None, media_local_file=path, thumbnail_local_file="outside")`))
	require.Len(t, sink.items, 2)
	assert.FileExists(t, sink.items[0].MediaLocalFile)
	assert.FileExists(t, sink.items[1].MediaLocalFile)
	assert.Empty(t, sink.items[0].ThumbnailLocalFile)
	for i, want := range []string{"not inside output_dir", "not inside output_dir", "not a regular file", "does not exist"} {
		assert.ErrorContains(t, sink.problems[i], want)
	}
}

func TestScriptMayBeNamedAfterAModule(t *testing.T) {
	t.Parallel()
	spec := newSpec(t, `item("a")`)
	spec.FileName = "../json.py"
	outcome, _ := mustRun(t, spec)
	assert.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 1}, outcome)
}

func TestOurSecretsAreNotInherited(t *testing.T) {
	t.Parallel()
	spec := Spec{ProxyURL: "socks5h://proxy.test:1", Secrets: []string{"store-key"}}
	env := spec.environment([]string{
		"PATH=/bin", "SITE_TOKEN=theirs", "REELIN_TOKEN=x", "AWS_SECRET_ACCESS_KEY=x", "PGPASSWORD=x", "DATABASE_URL=x",
		"RENAMED=store-key", "no_proxy=x", "ALL_PROXY=x",
	})
	assert.Subset(t, env, []string{"PATH=/bin", "SITE_TOKEN=theirs", "HTTP_PROXY=" + spec.ProxyURL, "https_proxy=" + spec.ProxyURL})
	assert.NotRegexp(t, `=x\b|store-key`, strings.Join(env, " "))
}

func TestSecretsAreMasked(t *testing.T) {
	t.Parallel()
	spec := newSpec(t, `
log(os.environ["https_proxy"], "p@ss word", job["config"])
emit(type="progress", message=job["network"]["proxy_url"])
sys.exit(os.environ["HTTP_PROXY"])`)
	spec.ProxyURL, spec.Config = "http://me:p%40ss%20word@127.0.0.1:9", json.RawMessage(`{"cookies": {"id": "crumb"}, "tag": "boats", "pages": 3}`)
	outcome, sink := mustRun(t, spec)
	const masked = "http://me:***@127.0.0.1:9"
	assert.Equal(t, masked+" *** {'cookies': {'id': '***'}, 'tag': '***', 'pages': 3}", sink.log[0])
	assert.Equal(t, masked, sink.progress[0].Message)
	assert.True(t, strings.HasSuffix(outcome.Error, masked), outcome.Error)
}

// bareEnvironment returns a virtual environment with no modules installed.
func bareEnvironment(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my venv")
	require.NoError(t, exec.CommandContext(t.Context(), testenv.Python(t), "-m", "venv", "--without-pip", dir).Run())
	return dir
}

func TestMissingModuleGetsItsInstallCommand(t *testing.T) {
	t.Parallel()
	venv := bareEnvironment(t)
	for body, packages := range map[string]string{
		"from bs4 import BeautifulSoup\nimport requests":                  "beautifulsoup4 requests",
		"try: import yaml\nexcept ImportError: sys.exit('needs PyYAML!')": "PyYAML",
		"__import__('left_pad')":                                          "left_pad",
	} {
		spec := newSpec(t, body)
		spec.Python = venv
		outcome, _ := mustRun(t, spec)
		assert.Contains(t, outcome.Error, "'"+venv+"/bin/python3' -m pip install "+packages+"\n")
	}

	spec := newSpec(t, "try: import yaml\nexcept ImportError: pass\n1/0")
	spec.Python = venv
	outcome, _ := mustRun(t, spec)
	assert.NotContains(t, outcome.Error, "pip install")
}

func TestSystemPythonStandsInOnlyWhenItHasMore(t *testing.T) {
	full, bare := testenv.Python(t), filepath.Join(bareEnvironment(t), "bin")
	for body, wantBare := range map[string]bool{
		"import bs4": false,
		"try: import bs4\nexcept ImportError: sys.exit(1)": false,
		"try: import left_pad\nexcept ImportError: pass":   true,
		"import csv": true,
	} {
		spec := newSpec(t, body+"\nitem(sys.executable)")
		spec.Python, spec.fallback = "", full
		t.Run(body, func(t *testing.T) {
			t.Setenv("PATH", bare)
			sink := &recorder{}
			outcome, err := run(t.Context(), spec, sink, limitsFor)
			require.NoError(t, err)
			require.Equal(t, protocol.Outcome{Ending: protocol.Finished, Emitted: 1}, outcome)
			assert.Equal(t, wantBare, filepath.Dir(sink.items[0].SourceID) == bare)
			assert.Equal(t, wantBare, len(sink.log) == 0, sink.log)
		})
	}
}

func TestUnusableInterpreterIsAFailedRound(t *testing.T) {
	t.Parallel()
	for python, want := range map[string]string{t.TempDir(): "no Python interpreter at", "false": "not a working Python"} {
		spec := newSpec(t, "")
		spec.Python = python
		outcome, _ := mustRun(t, spec)
		assert.Equal(t, protocol.Failed, outcome.Ending)
		assert.Contains(t, outcome.Error, want)
	}
}

func TestUnwritableFolderIsOurError(t *testing.T) {
	t.Parallel()
	spec := newSpec(t, "")
	spec.Dir = os.DevNull
	_, err := Run(t.Context(), spec, &recorder{})
	assert.ErrorContains(t, err, "make the script's folder")
}

func TestStarterTakesAnyName(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]string{"": "My site", "a \"b\"\\\n海": `a "b"\ 海`, strings.Repeat("é", 99): strings.Repeat("é", 80)} {
		m, err := protocol.Inspect(Starter(name))
		require.NoError(t, err)
		assert.Equal(t, protocol.Manifest{Name: want, Protocol: protocol.V2}, m)
	}
}
