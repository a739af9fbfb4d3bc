package script

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/text/shell"
)

// systemPython is where a distribution's packages install their modules.
const systemPython = "/usr/bin/python3"

// FindPython returns the absolute path of the interpreter that a setting
// names: a path, a command, a virtual environment's folder, or "" for python3
// on PATH. Symbolic links are kept, since they make a virtual environment.
func FindPython(setting string) (string, error) {
	candidates := []string{setting}
	if setting == "" {
		candidates = []string{"python3", systemPython}
	} else if info, err := os.Stat(setting); err == nil && info.IsDir() {
		candidates = []string{filepath.Join(setting, "bin", "python3"), filepath.Join(setting, "bin", "python")}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	if setting == "" {
		return "", errors.New("python3 is not on PATH: install it (apt install python3, or brew install python), or name an interpreter with --python")
	}
	return "", fmt.Errorf("no Python interpreter at %s: give --python an interpreter or the folder of a virtual environment", setting)
}

// lackedModule matches the ways in which a missing module shows in a log.
var lackedModule = regexp.MustCompile(`No module named '?(\w+)|features you requested: (lxml|html5lib|xml)|Missing dependencies for (SOCKS)`)

// lackedModules returns the modules for want of which a script failed, or nil
// if the end of its log points to none.
func lackedModules(r report, logEnd string) []string {
	var modules []string
	if matches := lackedModule.FindAllStringSubmatch(logEnd, -1); matches != nil {
		m := matches[len(matches)-1]
		modules = append(modules, cmp.Or(m[1], strings.ToLower(m[3]), m[2]))
		if m[2] == "xml" {
			modules[0] = "lxml"
		}
	}
	// A script that catches the ImportError names the module in its own words.
	named := slices.ContainsFunc(r.Missing, func(module string) bool {
		pip, _ := packagesOf(module)
		word := regexp.MustCompile(`(?i)\b(` + regexp.QuoteMeta(module) + `|` + regexp.QuoteMeta(pip) + `)\b`)
		return word.MatchString(logEnd)
	})
	if modules == nil && !named {
		return nil
	}
	// Add the others that we know, which saves a failure for each.
	for _, module := range r.Missing {
		_, apt := packagesOf(module)
		if (apt != "" || strings.Contains(logEnd, module)) && !slices.Contains(modules, module) {
			modules = append(modules, module)
		}
	}
	if modules == nil {
		return r.Missing
	}
	return modules
}

func installAdvice(python string, modules []string) string {
	return fmt.Sprintf("%s lacks %s. Install with: %s", python, strings.Join(modules, ", "), installCommand(python, modules))
}

func declareAdvice(modules []string) string {
	packages := make([]string, len(modules))
	for i, module := range modules {
		packages[i], _ = packagesOf(module)
	}
	return fmt.Sprintf(`its environment lacks %s. Add to the dependencies in its "# /// script" block: %s`,
		strings.Join(modules, ", "), strings.Join(packages, ", "))
}

func installCommand(python string, modules []string) string {
	var pip, apt []string
	for _, module := range modules {
		p, a := packagesOf(module)
		pip, apt = append(pip, p), append(apt, a)
	}
	command := shell.Quote(python) + " -m pip install " + strings.Join(pip, " ")
	if filepath.Dir(python) != filepath.Dir(systemPython) {
		return command
	}
	// Many distributions forbid pip to change the system's Python.
	if !slices.Contains(apt, "") {
		return command + " (on Debian and Ubuntu: sudo apt install " + strings.Join(apt, " ") + ")"
	}
	return command + " (if pip refuses: " + python + " -m venv --system-site-packages .venv && .venv/bin/pip install " +
		strings.Join(pip, " ") + ", then pass --python .venv)"
}

// packagesOf returns the PyPI and, if known, the Debian package of a module.
func packagesOf(module string) (pip, apt string) {
	known := map[string][2]string{
		"aiohttp":        {"aiohttp", "python3-aiohttp"},
		"bs4":            {"beautifulsoup4", "python3-bs4"},
		"Crypto":         {"pycryptodome"},
		"Cryptodome":     {"pycryptodomex", "python3-pycryptodome"},
		"cv2":            {"opencv-python", "python3-opencv"},
		"dateutil":       {"python-dateutil", "python3-dateutil"},
		"dotenv":         {"python-dotenv", "python3-dotenv"},
		"execjs":         {"PyExecJS"},
		"fake_useragent": {"fake-useragent"},
		"feedparser":     {"feedparser", "python3-feedparser"},
		"html5lib":       {"html5lib", "python3-html5lib"},
		"httpx":          {"httpx", "python3-httpx"},
		"jwt":            {"PyJWT", "python3-jwt"},
		"lxml":           {"lxml", "python3-lxml"},
		"OpenSSL":        {"pyOpenSSL", "python3-openssl"},
		"PIL":            {"Pillow", "python3-pil"},
		"requests":       {"requests", "python3-requests"},
		"socks":          {"PySocks", "python3-socks"},
		"urllib3":        {"urllib3", "python3-urllib3"},
		"yaml":           {"PyYAML", "python3-yaml"},
		"yt_dlp":         {"yt-dlp", "yt-dlp"},
	}[module]
	return cmp.Or(known[0], module), known[1]
}
