package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/model"
)

// outcome is what a shell would see of a command.
type outcome struct {
	code           int
	stdout, stderr string
}

// user has a home folder and an environment of their own.
type user struct {
	t     *testing.T
	ctx   context.Context
	env   map[string]string
	stdin string
}

func newUser(t *testing.T) *user {
	return &user{t: t, ctx: t.Context(), env: map[string]string{"HOME": t.TempDir()}}
}

func (u *user) run(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	p := &program{
		stdin: strings.NewReader(u.stdin), stdout: &stdout, stderr: term.NewConsole(&stderr, os.Getenv),
		getenv: func(name string) string { return u.env[name] },
	}
	code := p.run(u.ctx, append([]string{}, args...))
	return outcome{code, stdout.String(), stderr.String()}
}

// save writes a file outside the home folder and returns its path.
func (u *user) save(name, text string) string {
	path := filepath.Join(u.t.TempDir(), name)
	require.NoError(u.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// routes maps patterns below /api/v1, such as "GET /runs", to their handlers.
type routes map[string]http.HandlerFunc

// remote points the user at a server that answers as scripted, which is how
// these tests stage cut streams and races that a real one meets only by chance.
func (u *user) remote(handlers routes) {
	mux := http.NewServeMux()
	for pattern, handler := range handlers {
		mux.HandleFunc(strings.Replace(pattern, " ", " /api/v1", 1), handler)
	}
	server := httptest.NewServer(mux)
	u.t.Cleanup(server.Close)
	u.env["REELIN_SERVER"], u.env["REELIN_TOKEN"] = server.URL, "sesame"
}

func answer(status int, body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func refuse(status int, detail string) http.HandlerFunc {
	return answer(status, model.Problem{Status: status, Detail: detail})
}

func parse[T any](t *testing.T, text string) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &v), text)
	return v
}

const birdsScript = "CRAWLER_NAME = 'Birds'\n"

func TestUsageMistakeExitsTwoAndMakesNothing(t *testing.T) {
	t.Parallel()
	files := newUser(t)
	birds := files.save("birds.py", birdsScript)
	for line, want := range map[string]string{
		"crwal x":                           `unknown command "crwal"; did you mean crawl?`,
		"crwal x --target 3":                `did you mean crawl?`,
		"video lsit":                        `did you mean list?`,
		"video":                             `video needs one of: `,
		"completion klingon":                `unknown command "klingon"`,
		"video show":                        `show needs ID`,
		"video show a b":                    `unexpected argument "b"`,
		"video edit a":                      `needs something to change`,
		"video list --sort newst":           `did you mean newest?`,
		"video add":                         `add needs a URL`,
		"video add ftp://example.org/a.mp4": `not an http or https URL`,
		"video import /no/such/folder":      `/no/such/folder: no such file`,
		"video export":                      `export needs DIR`,
		"crawl":                             `crawl needs SOURCE`,
		"crawl " + files.save("notes.py", "x = 1"):     `notes.py: no module-level CRAWLER_NAME`,
		"crawl BIRDS --id a/b":                         `must be 1 to 80 letters`,
		"crawler schedule birds @often":                `"@often" is not valid`,
		"crawler schedule birds --time-zone Mars/Base": `Mars/Base`,
		"crawl BIRDS --all":                            `write --target all`,
		"crawl --all --proxy h:1":                      `--all does not change`,
		"crawl BIRDS --taget 3":                        `did you mean --target?`,
		"crawl BIRDS --target 0":                       `--target: "0" is not a whole number from 1 to 1000000, or all`,
		"crawl BIRDS --budget -1":                      `--budget: "-1" is not`,
		"crawl BIRDS --config {":                       `--config: not valid JSON`,
		"crawl BIRDS --config [1]":                     `not a JSON object`,
		"crawl BIRDS --config BIRDS":                   `--config-file`,
		"crawl BIRDS --proxy ftp://me:hunter2@h":       `--proxy:`,
		"crawl BIRDS --python /no/python":              `no Python interpreter at /no/python`,
		"crawl BIRDS --cookies BIRDS":                  `--cookies:`,
		"crawl BIRDS --render":                         `--render applies to a site's URL`,
		"crawl BIRDS --min-size 2MB --max-size 1MB":    `every file would be refused`,
		"crawl BIRDS --downloads 0":                    `--downloads: "0" is not`,
		"crawl " + filepath.Dir(birds) + "/brids.py":   `no such file; did you mean birds.py?`,
		"crawl " + filepath.Dir(birds):                 `is a folder`,
		"crawler schedule birds often":                 `WHEN is an interval or five cron fields`,
		"crawler schedule birds 1h --remove":           `--remove takes no other change`,
		"crawler schedule birds --pause --resume":      `pause resume`,
		"crawler seen import birds /no/file":           `/no/file: no such file`,
		"storage migrate":                              `needs --to NAME`,
		"webhook add http://h --event run.finish":      `did you mean run.finished?`,
		"serve --server http://h":                      `takes no --server`,
	} {
		u := newUser(t)
		got := u.run(strings.Fields(strings.ReplaceAll(line, "BIRDS", birds))...)
		assert.Equal(t, exitUsage, got.code, line)
		assert.Contains(t, got.stderr, want, line)
		assert.NotContains(t, got.stderr, "hunter2", line)
		assert.Empty(t, got.stdout, line)
		made, err := os.ReadDir(u.env["HOME"])
		require.NoError(t, err)
		assert.Empty(t, made, line)
	}
}

// walk calls visit for every command that a user can run.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	for _, sub := range cmd.Commands() {
		if !sub.HasSubCommands() {
			visit(sub)
		}
		walk(sub, visit)
	}
}

func TestEveryCommandHasHelp(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	walk(newRootCommand(&program{}), func(cmd *cobra.Command) {
		got := u.run(append(strings.Fields(cmd.CommandPath())[1:], "--help")...)
		assert.Zero(t, got.code, cmd.CommandPath())
		assert.NotEmpty(t, cmd.Short, cmd.CommandPath())
		assert.Contains(t, got.stdout, "--data DIR", cmd.CommandPath())
	})
	assert.Contains(t, u.run("serve", "--help").stdout, "--listen ADDR")
	assert.NotContains(t, u.run("crawl", "--help").stdout, "--listen")
}

func TestManualListsEveryCommand(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../../docs/cli.md")
	require.NoError(t, err)
	walk(newRootCommand(&program{}), func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "reelin ")
		// A family with a page of its own is listed once, as "`archive …`".
		listed := func(text string) bool { return strings.Contains(string(manual), "`"+text) }
		family := cmd.Parent().Name()
		assert.True(t, listed(name) || listed(family+" …") || family == "completion", "docs/cli.md lacks %s", name)
	})
}

func TestBrokenConfigFileSparesCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.env["REELIN_CONFIG_FILE"] = u.save("config.yaml", "lisen: x")
	assert.Contains(t, u.run("video", "list").stderr, `line 1: unknown setting "lisen"; did you mean listen?`)
	assert.Contains(t, u.run("completion", "bash").stdout, "__start_reelin")
}

func TestRefusalsBecomeExitCodes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.remote(routes{
		"GET /videos/gone":   refuse(http.StatusNotFound, "there is no such video"),
		"GET /videos/odd":    refuse(http.StatusBadRequest, "id: not an id"),
		"GET /videos/locked": refuse(http.StatusUnauthorized, "no"),
	})
	for id, want := range map[string]outcome{
		"gone":      {exitFailed, "", "there is no such video"},
		"odd":       {exitUsage, "", "id: not an id"},
		"locked":    {exitFailed, "", "REELIN_TOKEN"},
		"elsewhere": {exitFailed, "", "not as reelin would; check --server"},
	} {
		got := u.run("video", "show", id, "--json")
		assert.Equal(t, want.code, got.code, id)
		assert.Empty(t, got.stdout, id)
		assert.Contains(t, got.stderr, want.stderr, id)
	}
}
