package script

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/crawler/script/venv"
	"github.com/reelin-dev/reelin/internal/sandbox"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

// Host is what this machine offers scripts, and what it keeps from them. Under
// the zero Host a script runs in the sandbox, and nothing outlasts its round.
type Host struct {
	// Homes holds a home folder for each crawler.
	Homes string
	// Cache holds the environments, and the folders of dry runs.
	Cache string
	// UV is a setting as [venv.FindUV] takes it.
	UV string

	NoSandbox bool
	// Hidden paths cannot be read, and Protected ones cannot be changed.
	Hidden, Protected []string
	// Readable and Writable are the user's exceptions.
	Readable, Writable []string

	// method, if set, is used in place of the best.
	method sandbox.Method
}

// NewHost returns the host that the settings describe.
func NewHost(cfg config.Config) Host {
	h := Host{
		Homes: filepath.Join(cfg.Data, "scripts"), Cache: cfg.Scratch("scripts"), UV: cfg.UV,
		NoSandbox: !cfg.ScriptSandbox, Hidden: cfg.PrivatePaths(), Readable: cfg.ScriptRead, Writable: cfg.ScriptWrite,
		Protected: []string{cfg.FFmpeg, cfg.FFprobe, cfg.Chromium, cfg.PostgresBin, cfg.UV},
	}
	// Outside the data folder, since checking a file makes none.
	if cache, err := os.UserCacheDir(); err == nil {
		h.Cache = filepath.Join(cache, "reelin", "scripts")
	}
	for _, store := range cfg.AllStores() {
		h.Protected = append(h.Protected, store.Path)
	}
	return h
}

// Sandbox returns how scripts are confined. With None, the error says why the
// system cannot, unless the user has turned the sandbox off.
func (h Host) Sandbox() (sandbox.Method, error) {
	if h.NoSandbox || h.method != sandbox.None {
		return h.method, nil
	}
	return sandbox.Best()
}

// privateInHome are the files in which people keep the keys to a database, a
// store or their own account, or set variables such as REELIN_TOKEN.
var privateInHome = []string{
	".pgpass", ".pg_service.conf", ".postgresql", ".aws", ".mc", ".s3cfg", ".ssh", ".gnupg", ".docker",
	".config/reelin", ".config/rclone", ".config/temporalio", ".config/systemd", ".config/environment.d", ".config/fish",
	".profile", ".bash_profile", ".bashrc", ".bash_history", ".zprofile", ".zshenv", ".zshrc", ".zsh_history", ".psql_history",
	".local/share/reelin", ".local/share/fish",
}

// programsInHome stay readable where the home is the data folder, as the service's is.
var programsInHome = []string{".local/bin", ".local/lib", ".local/share/uv", ".config/uv", ".pyenv", ".cache/ms-playwright"}

// policy returns what a program of a stranger's may reach, apart from its own
// folders. temporary are the shared folders that it may write to.
func (h Host) policy(temporary ...string) sandbox.Policy {
	p := sandbox.System()
	p.Set(sandbox.Write, temporary...)
	p.Set(sandbox.Hidden, slices.Concat(h.Hidden, inHome(privateInHome), privateToSession(), []string{h.Homes, h.Cache})...)
	for _, path := range inHome(programsInHome) {
		if p.Access(path) == sandbox.Hidden {
			p.Set(sandbox.Read, path)
		}
	}
	self, _ := os.Executable() // "" has no rule
	p.Protect(append([]string{self}, h.Protected...)...)
	p.Set(sandbox.Read, h.Readable...)
	p.Set(sandbox.Write, h.Writable...)
	return p
}

func inHome(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(os.Getenv("HOME"), name)
	}
	return paths
}

// privateToSession lists the sockets that run commands for the user, the key
// files that variables name, and our own log, in which serve prints the token.
func privateToSession() []string {
	paths := []string{fmt.Sprintf("/tmp/tmux-%d", os.Geteuid())}
	for _, name := range []string{"XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "PGPASSFILE", "PGSERVICEFILE", "PGSSLKEY", "AWS_SHARED_CREDENTIALS_FILE"} {
		paths = append(paths, os.Getenv(name))
	}
	for _, stream := range []string{"/proc/self/fd/1", "/proc/self/fd/2"} {
		if info, err := os.Stat(stream); err == nil && info.Mode().IsRegular() {
			paths = append(paths, stream)
		}
	}
	return paths
}

// TrialDir makes a folder for a dry run, where other scripts cannot reach its
// job. On a machine with no cache to write to, it is among the temporary files.
func (h Host) TrialDir() (string, error) {
	parent := h.trials()
	if h.Cache == "" || os.MkdirAll(parent, 0o700) != nil {
		parent = ""
	}
	return os.MkdirTemp(parent, "reelin-check-")
}

func (h Host) trials() string { return filepath.Join(h.Cache, "checks") }

func (h Host) environments() venv.Cache { return venv.Cache(filepath.Join(h.Cache, "environments")) }

var trialName = regexp.MustCompile(`^reelin-check-\d+$`)

// Sweep removes old environments, what killed dry runs left, and the homes of
// crawlers for which isRemoved is true.
func (h Host) Sweep(isRemoved func(crawlerID string) bool) error {
	if h.Homes == "" {
		return nil
	}
	return errors.Join(
		h.environments().Sweep(),
		scratch.Sweep(h.trials(), scratch.Leftovers{Name: trialName, Age: 24 * time.Hour, Remove: scratch.RemoveAll}),
		scratch.Sweep(h.Homes, scratch.Leftovers{Name: homeName, Remove: func(dir string) error {
			if id := strings.TrimSuffix(filepath.Base(dir), homeSuffix); isRemoved(id) {
				return h.RemoveHome(id)
			}
			return nil
		}}),
	)
}
