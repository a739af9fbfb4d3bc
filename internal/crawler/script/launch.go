package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"

	"github.com/reelin-dev/reelin/internal/crawler/script/venv"
	"github.com/reelin-dev/reelin/internal/sandbox"
)

// launch is all that a script's process starts with.
type launch struct {
	python string
	// fallback, if set, stands in when it has more of the script's modules.
	fallback string
	env      []string
	method   sandbox.Method
	policy   sandbox.Policy
	// environment is nil unless the script's dependencies have one.
	environment *venv.Environment
	// uninstalled is why the dependencies that the script declares have none.
	uninstalled error
}

// prepare chooses the script's Python, installs its dependencies and lays out
// its sandbox. The error is ctx's, or else why the script cannot start. The
// caller closes the launch once the script is gone.
func prepare(ctx context.Context, spec Spec, source []byte, files workspace, log *roundLog) (*launch, error) {
	python, err := FindPython(spec.Python)
	if err != nil {
		return nil, err
	}
	l := &launch{python: python, env: spec.environment(os.Environ())}
	if fallback := cmp.Or(spec.fallback, systemPython); spec.Python == "" && python != fallback {
		l.fallback = fallback
	}
	if l.method, err = spec.Host.Sandbox(); err != nil && runtime.GOOS == "linux" {
		log.add("warning: the script runs with no sandbox: "+err.Error(), nil)
	}
	if err := l.install(ctx, spec, source, files, log); err != nil {
		return nil, err
	}
	if err := l.confine(spec, files); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

// install gives the script an environment with the dependencies that it
// declares. One that the user has made and named is left to serve.
func (l *launch) install(ctx context.Context, spec Spec, source []byte, files workspace, log *roundLog) error {
	if spec.Python != "" && virtualEnvironment(l.python) != "" {
		return nil
	}
	needs, err := venv.ReadNeeds(source)
	if err == nil && len(needs.Dependencies) == 0 {
		return nil
	}
	var uv string
	if err == nil {
		uv, err = venv.FindUV(spec.Host.UV)
	}
	if err != nil {
		// Python may well have them already.
		l.uninstalled = fmt.Errorf("the dependencies that the script declares were not installed, since %w", err)
		log.add("warning: "+l.uninstalled.Error(), nil)
		return nil
	}

	host := spec.Host
	host.Cache = cmp.Or(host.Cache, files.dir)
	if err := os.MkdirAll(host.Cache, 0o700); err != nil { // so that there is something to hide
		return fmt.Errorf("make the folder for environments: %w; XDG_CACHE_HOME moves it", err)
	}
	host.Readable, host.Writable = slices.Concat(host.Readable, host.Writable, []string{uv, virtualEnvironment(l.python)}), nil
	l.environment, err = host.environments().Open(ctx, venv.Request{
		Needs: needs, UV: uv, Python: l.python, Exact: spec.Python != "",
		// Packages come by this machine's way, not through the crawler's proxy.
		Env:    Spec{Secrets: spec.Secrets}.environment(os.Environ()),
		Policy: host.policy("/dev/shm"), Method: l.method,
		Log: func(line string) { log.add(line, nil) },
	})
	if err != nil {
		return cmp.Or(ctx.Err(), errors.New(log.cleanLines(err.Error())))
	}
	l.python, l.fallback = l.environment.Python(), ""
	l.env = append(l.env, "VIRTUAL_ENV="+l.environment.Root(), "PATH="+filepath.Dir(l.python)+":"+os.Getenv("PATH"))
	return nil
}

// virtualEnvironment returns the folder of the one that python is in, or "".
func virtualEnvironment(python string) string {
	dir := filepath.Dir(filepath.Dir(python))
	if _, err := os.Stat(filepath.Join(dir, "pyvenv.cfg")); err != nil {
		return ""
	}
	return dir
}

// homeVariable matches what would send a program past its own home to the user's.
var homeVariable = regexp.MustCompile(`^XDG_((CACHE|CONFIG|DATA|STATE)_HOME|RUNTIME_DIR)=`)

// confine makes the policy, and the folders that it lets the script write to.
func (l *launch) confine(spec Spec, files workspace) error {
	if l.method == sandbox.None {
		return nil
	}
	home := cmp.Or(spec.Host.home(spec.CrawlerID), files.home)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return fmt.Errorf("make its home folder: %w", err)
	}
	if spec.Host.Cache != "" {
		// Only what exists can be hidden. If we cannot make it, nor can the script.
		_ = os.MkdirAll(spec.Host.Cache, 0o700)
	}
	l.policy = spec.Host.policy("/tmp", "/var/tmp", "/dev/shm", os.TempDir())
	if l.environment != nil {
		l.policy.Set(sandbox.Read, l.environment.Files())
	} else if dir := virtualEnvironment(l.python); dir != "" && !slices.Contains(spec.Host.Hidden, dir) {
		l.policy.Set(sandbox.Read, dir)
	}
	// The script cannot change the folder itself, so we can trust its paths.
	l.policy.Set(sandbox.Read, files.dir)
	l.policy.Set(sandbox.Write, files.output, files.inputs, home)

	if usersHome := os.Getenv("HOME"); !l.policy.CanCreateIn(l.method, usersHome) {
		if err := furnishHome(home, usersHome, l.policy); err != nil {
			return fmt.Errorf("make its home folder: %w", err)
		}
		l.env = append(slices.DeleteFunc(l.env, homeVariable.MatchString), "HOME="+home)
	}
	if !l.policy.CanCreateIn(l.method, os.TempDir()) {
		l.env = append(l.env, "TMPDIR="+home)
	}
	return nil
}

// command returns the script's supervisor, for startProcess.
func (l *launch) command(files workspace) *exec.Cmd {
	cmd := exec.Command(l.python, files.supervisor, l.python, l.fallback, files.script, files.job)
	cmd.Dir = files.output
	cmd.Env = append(slices.Clone(l.env), "PWD="+cmd.Dir)
	l.method.Confine(cmd, l.policy)
	return cmd
}

func (l *launch) close() {
	if l.environment != nil {
		l.environment.Close()
	}
}

// refusedFile matches how Python reports a file that the sandbox kept from it.
var refusedFile = regexp.MustCompile(`Read-only file system|PermissionError|attempt to write a readonly database`)

// advice tells how to mend what a script failed of, or returns "" if the end of
// its log points to nothing.
func (l *launch) advice(r report, logEnd string) string {
	modules := lackedModules(r, logEnd)
	switch {
	case modules != nil && l.environment != nil:
		return declareAdvice(modules)
	case modules != nil && l.uninstalled != nil:
		return l.uninstalled.Error()
	case modules != nil:
		return installAdvice(r.Python, modules)
	case l.method != sandbox.None && refusedFile.MatchString(logEnd):
		return "the sandbox may have kept it from a file. To let scripts change that file or its folder, add it to the setting script_write"
	}
	return ""
}
