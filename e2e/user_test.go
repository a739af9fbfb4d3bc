package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/storage/backend"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// user is someone at a terminal, with a home folder and no settings but env.
type user struct {
	t          *testing.T
	home, data string
	binary     string
	env        []string
	account    *syscall.Credential
}

// newUser has a data folder of their own, and must leave nothing running in it.
func newUser(t *testing.T, env ...string) *user {
	u := userIn(t, t.TempDir())
	u.env = append(u.env, env...)
	t.Cleanup(func() {
		requireNoneNaming(t, u.home)
		await(t, "PostgreSQL to shut down", func() bool { return !exists(postmasterFile(u.data)) })
	})
	return u
}

func userIn(t *testing.T, home string) *user {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return strings.HasPrefix(name, "REELIN_") && name != "REELIN_POSTGRES_BIN" ||
			strings.HasPrefix(name, "XDG_") || strings.HasSuffix(name, "_PROXY")
	})
	return &user{
		t: t, home: home, data: filepath.Join(home, ".local/share/reelin"), binary: testenv.Binary(t),
		env: append(env, "HOME="+home, "PATH="+filepath.Dir(testenv.Python(t))+":"+os.Getenv("PATH")),
	}
}

// in returns the same user for a subtest.
func (u *user) in(t *testing.T) *user {
	again := *u
	again.t = t
	return &again
}

// withStore is the setting that defines a store named "remote".
func withStore(t *testing.T, config backend.Config) string {
	text, err := yaml.Marshal(map[string]backend.Config{"remote": config})
	require.NoError(t, err)
	return "REELIN_STORES=" + string(text)
}

func postmasterFile(dir string) string { return filepath.Join(dir, "postgres/data/postmaster.pid") }

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (u *user) launch(args ...string) *process {
	u.t.Helper()
	cmd := exec.Command(u.binary, args...)
	cmd.Dir, cmd.Env = u.home, u.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: u.account}
	return spawn(u.t, cmd)
}

// start leaves a command running, until the test's end at the latest.
func (u *user) start(args ...string) *process {
	u.t.Helper()
	p := u.launch(args...)
	u.t.Cleanup(func() {
		if !p.ended() {
			p.crash(u.t)
		}
		if u.t.Failed() && p.stderr.String() != "" {
			u.t.Logf("reelin %s said:\n%s", strings.Join(args, " "), p.stderr.tail())
		}
	})
	return p
}

// try runs a command to its end, whatever that is.
func (u *user) try(args ...string) result {
	u.t.Helper()
	return u.start(args...).wait(u.t)
}

// do runs a command that must succeed, with --json.
func (u *user) do(args ...string) result {
	u.t.Helper()
	return u.try(append(slices.Clone(args), "--json")...).exits(0)
}

// startCrawl crawls a source whose links lead to loopback.
func (u *user) startCrawl(source string, args ...string) *process {
	u.t.Helper()
	return u.start(append([]string{"crawl", source, "--allow-private", "--json"}, args...)...)
}

func (u *user) tryCrawl(source string, args ...string) result {
	u.t.Helper()
	return u.startCrawl(source, args...).wait(u.t)
}

func (u *user) crawl(source string, args ...string) run {
	u.t.Helper()
	return u.tryCrawl(source, args...).exits(0).run()
}

func (u *user) videos(args ...string) []model.Video {
	u.t.Helper()
	return decode[model.VideoList](u.do(append([]string{"video", "list"}, args...)...)).Videos
}

// runs lists runs, newest first.
func (u *user) runs(args ...string) []model.Run {
	u.t.Helper()
	return decode[model.RunList](u.do(append([]string{"run", "list"}, args...)...)).Runs
}

func (u *user) seen(crawlerID string) []string {
	u.t.Helper()
	text := u.try("crawler", "seen", "export", crawlerID).exits(0).stdout.String()
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// result is a command that has ended.
type result struct {
	t *testing.T
	*process
}

func (r result) exits(code int) result {
	r.t.Helper()
	require.Equal(r.t, code, r.cmd.ProcessState.ExitCode(), "the exit code of %q", r.cmd.Args[1:])
	return r
}

// decode requires stdout to be one JSON value and nothing else.
func decode[T any](r result) (value T) {
	r.t.Helper()
	require.NoError(r.t, json.Unmarshal([]byte(r.stdout.String()), &value), "stdout: %s", r.stdout.tail())
	return value
}

// run decodes a run with its items, and checks that its counts add up.
func (r result) run() run {
	r.t.Helper()
	decoded := decode[run](r)
	decoded.t = r.t
	if decoded.FinishedAt != nil {
		decoded.checkCounts()
	}
	return decoded
}

type run struct {
	t *testing.T
	model.Run
	Items []model.Item `json:"items"`
}

func (r run) checkCounts() {
	r.t.Helper()
	count := map[model.ItemStatus]int{}
	for _, item := range r.Items {
		count[item.Status]++
	}
	assert.Equal(r.t,
		[]int{count["imported"], count["duplicate"], count["failed"], count["skipped"], len(r.Items)},
		[]int{r.Imported, r.Duplicates, r.Failed, r.Skipped, r.Imported + r.Duplicates + r.Failed + r.Skipped},
		"the run's imported, duplicates, failed, skipped and their sum, against its items")
	assert.Len(r.t, r.outcomes(), len(r.Items), "no source id comes twice")
}

// ending is like "completed target_met".
func (r run) ending() string { return string(r.Status) + " " + string(r.StopReason) }

// outcomes maps each source id to the like of "imported" or "failed http_error".
func (r run) outcomes() map[string]string {
	outcomes := map[string]string{}
	for _, item := range r.Items {
		outcomes[item.SourceID] = strings.TrimSpace(string(item.Status) + " " + item.Reason)
	}
	return outcomes
}

func (r run) item(sourceID string) model.Item {
	r.t.Helper()
	i := slices.IndexFunc(r.Items, func(item model.Item) bool { return item.SourceID == sourceID })
	require.GreaterOrEqual(r.t, i, 0, "no item %q among %v", sourceID, r.outcomes())
	return r.Items[i]
}

func (r run) video(sourceID string) model.Video {
	r.t.Helper()
	item := r.item(sourceID)
	require.NotNil(r.t, item.Video, "item %q is %s: %s", sourceID, item.Status, item.Message)
	return *item.Video
}

func (r run) budgets() (budgets []int) {
	for _, round := range r.Rounds {
		budgets = append(budgets, round.CandidateBudget)
	}
	return budgets
}
