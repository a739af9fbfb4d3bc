package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
)

// oldestMajor is the oldest PostgreSQL release that reelin runs.
const oldestMajor = 14

// ErrNotInstalled reports that no usable PostgreSQL server programs were found.
var ErrNotInstalled = errors.New("PostgreSQL is not installed")

// Programs is one installation of PostgreSQL.
type Programs struct {
	Dir   string // holds initdb and postgres
	Major int
}

// Path returns the path of one of the installation's programs.
func (p Programs) Path(name string) string { return filepath.Join(p.Dir, name) }

// Find returns the installation that [Start] would use for cfg: the one whose
// major version made cfg.Dir, or the newest if cfg.Dir does not exist yet.
func Find(ctx context.Context, cfg Config) (Programs, error) {
	want, err := clusterMajor(cfg.Dir)
	if err != nil {
		return Programs{}, err
	}
	var newest Programs
	for _, dir := range candidates(cfg.Bin) {
		found, ok := inspect(ctx, dir)
		if ok && found.Major == want {
			return found, nil
		}
		if ok && found.Major > newest.Major {
			newest = found
		}
	}
	switch {
	case ctx.Err() != nil:
		return Programs{}, ctx.Err()
	case newest.Dir == "" && cfg.Bin != "":
		return Programs{}, fmt.Errorf("%w in %s: set --postgres-bin to the folder that holds initdb and postgres", ErrNotInstalled, cfg.Bin)
	case newest.Dir == "":
		return Programs{}, fmt.Errorf("%w: run `%s`, or set --postgres-bin or --database-url", ErrNotInstalled, installCommand())
	case want != 0:
		return Programs{}, fmt.Errorf("the database in %s was made by PostgreSQL %d but %s has version %d; nothing was changed: install version %[2]d, or point --postgres-bin at it",
			cfg.Dir, want, newest.Dir, newest.Major)
	case newest.Major < oldestMajor:
		return Programs{}, fmt.Errorf("PostgreSQL %d in %s is too old: install version %d or later", newest.Major, newest.Dir, oldestMajor)
	}
	return newest, nil
}

func installCommand() string {
	if runtime.GOOS == "darwin" {
		return "brew install postgresql@17"
	}
	return "sudo apt-get install postgresql"
}

// candidates lists the folders that may hold the server's programs. Most
// packagers keep them off PATH so that several versions can coexist.
func candidates(setting string) []string {
	if setting != "" {
		return []string{setting, filepath.Join(setting, "bin"), filepath.Dir(setting)}
	}
	dirs := filepath.SplitList(os.Getenv("PATH"))
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		dirs = append(dirs, filepath.Join(prefix, "bin"))
	}
	for _, pattern := range []string{
		"/usr/lib/postgresql/*/bin",
		"/usr/pgsql-*/bin",
		"/usr/libexec/postgresql*",
		"/usr/local/pgsql/bin",
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
		"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	} {
		matches, _ := filepath.Glob(pattern) // the patterns are well formed
		dirs = append(dirs, matches...)
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !filepath.IsAbs(dir) })
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// inspect reports the installation in dir, if it holds a server that runs.
func inspect(ctx context.Context, dir string) (Programs, bool) {
	initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
	if err != nil {
		return Programs{}, false
	}
	if dir, err = filepath.Abs(filepath.Dir(initdb)); err != nil {
		return Programs{}, false
	}
	out, err := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output()
	match := versionLine.FindSubmatch(out)
	if err != nil || match == nil {
		return Programs{}, false
	}
	major, err := strconv.Atoi(string(match[1]))
	return Programs{Dir: dir, Major: major}, err == nil
}
