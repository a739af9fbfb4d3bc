// Package venv builds and keeps a virtual environment for each set of
// dependencies that scripts declare, through uv.
//
// A package may run its own code while it is built, so uv runs in the sandbox
// and can write to that one environment alone. Environments share no cache.
package venv

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/reelin-dev/reelin/internal/sandbox"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

const (
	// unusedLife is how long an environment outlasts its last use.
	unusedLife = 30 * 24 * time.Hour
	// lockPoll is how often a script looks whether another's build has ended.
	lockPoll = 200 * time.Millisecond
)

// HowToGetUV completes an error that says that uv is missing.
const HowToGetUV = "install it (pipx install uv, or brew install uv), or name it with --uv"

// FindUV returns the path of the program that a setting names, "" being uv on PATH.
func FindUV(setting string) (string, error) {
	if setting == "" {
		setting = "uv"
	}
	path, err := exec.LookPath(setting)
	if err != nil {
		return "", fmt.Errorf("%s is not installed: %s", setting, HowToGetUV)
	}
	return filepath.Abs(path)
}

// Cache is a folder of environments. Several processes may share it.
type Cache string

// Request says which environment is wanted, and how to build it if it is new.
type Request struct {
	Needs Needs
	UV    string
	// Python is the interpreter to build on. Unless Exact is set, uv takes
	// another if this one does not meet the script's requires-python.
	Python string
	Exact  bool
	// Env holds uv's variables.
	Env []string
	// Policy is what the build may reach besides its own folder.
	Policy sandbox.Policy
	Method sandbox.Method
	// Log takes a line for the user.
	Log func(string)
}

// Environment is a virtual environment that is in use.
type Environment struct {
	// dir holds the mark that the build has ended, out of the build's reach.
	dir  string
	lock *flock.Flock
}

// Files is the folder that a script must be able to read.
func (e *Environment) Files() string { return filepath.Join(e.dir, "files") }

// Root is what VIRTUAL_ENV names.
func (e *Environment) Root() string { return filepath.Join(e.Files(), "venv") }

// Python is the environment's interpreter.
func (e *Environment) Python() string { return filepath.Join(e.Root(), "bin", "python") }

// Close lets the environment be cleared away once it is old.
func (e *Environment) Close() { _ = e.lock.Close() }

func (e *Environment) mark() string { return filepath.Join(e.dir, "built") }

// isBuilt is also false once the Python beneath the environment is uninstalled.
func (e *Environment) isBuilt() bool {
	_, noMark := os.Stat(e.mark())
	_, noPython := os.Stat(e.Python())
	return noMark == nil && noPython == nil
}

// A lock's file stays when its environment goes: another process may have it open.
func environmentAt(dir string) *Environment {
	return &Environment{dir: dir, lock: flock.New(dir + ".lock")}
}

// Open returns the environment for a request, built if need be.
func (c Cache) Open(ctx context.Context, r Request) (*Environment, error) {
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return nil, fmt.Errorf("make the folder for environments: %w; XDG_CACHE_HOME moves it", err)
	}
	e := environmentAt(filepath.Join(string(c), r.key()))
	for {
		// Users share the lock. A build and a sweep each have it alone.
		if _, err := e.lock.TryRLockContext(ctx, lockPoll); err != nil {
			return nil, fmt.Errorf("lock the environment: %w", err)
		}
		if e.isBuilt() {
			now := time.Now()
			_ = os.Chtimes(e.dir, now, now) // at worst it is built again
			return e, nil
		}
		e.Close()
		if err := e.buildAlone(ctx, r); err != nil {
			return nil, err
		}
		_ = c.Sweep() // no reason to stop this script
	}
}

// buildAlone builds the environment, unless another process has its lock.
func (e *Environment) buildAlone(ctx context.Context, r Request) error {
	locked, err := e.lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock the environment: %w", err)
	}
	if !locked {
		time.Sleep(lockPoll)
		return nil
	}
	defer e.Close()
	if e.isBuilt() {
		return nil
	}
	if err := e.build(ctx, r); err != nil {
		return errors.Join(err, scratch.RemoveAll(e.dir))
	}
	return nil
}

// sourceVariable matches the variables that tell uv where packages come from.
var sourceVariable = regexp.MustCompile(`^UV_(INDEX|INDEX_URL|DEFAULT_INDEX|EXTRA_INDEX_URL|FIND_LINKS|CONFIG_FILE)=`)

// key differs between requests that could get different code.
func (r Request) key() string {
	// An upgrade of the system points python3 at another version.
	resolved, _ := filepath.EvalSymlinks(r.Python)
	sources := slices.DeleteFunc(slices.Clone(r.Env), func(v string) bool { return !sourceVariable.MatchString(v) })
	slices.Sort(sources)
	identity := fmt.Sprintf("%q %q %t %q", r.Needs.document, resolved, r.Exact, strings.Join(sources, "\n"))
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(identity)))
}

var keyName = regexp.MustCompile(`^[0-9a-f]{32}$`)

// Sweep removes the environments that no script has used for 30 days.
func (c Cache) Sweep() error {
	return scratch.Sweep(string(c), scratch.Leftovers{Name: keyName, Age: unusedLife, Remove: func(dir string) error {
		e := environmentAt(dir)
		if locked, err := e.lock.TryLock(); !locked {
			return err
		}
		defer e.Close()
		_ = os.Remove(e.mark()) // first, so that half of one is never taken for whole
		return scratch.RemoveAll(dir)
	}})
}
