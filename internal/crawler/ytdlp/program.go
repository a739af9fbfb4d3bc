// Package ytdlp gets videos through the yt-dlp that the user has installed.
//
// One yt-dlp serves a whole round, since it is slow to start. A plugin of ours,
// plugin.py, runs inside it and takes commands: open a URL, give a list's next
// entry, choose a video's formats, download one. So a list is read no further
// than it is needed, and a URL is never a word on a command line.
//
// yt-dlp reaches the web only through a proxy of ours (gateway.go), and so keeps
// to the same address rule, host limits and proxy as every other request.
package ytdlp

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/reelin-dev/reelin/internal/crawler"
)

const (
	// oldestVersion is the first whose --plugin-dirs works as today's does.
	oldestVersion = "2025.03.21"
	// staleAfter is the age at which yt-dlp itself asks to be updated.
	staleAfter = 90 * 24 * time.Hour
	// HowToInstall completes a message about a yt-dlp that is missing or old.
	HowToInstall = `run: pipx install --force "yt-dlp[default]" (or: brew install yt-dlp)`
)

// Program is how this machine runs yt-dlp.
type Program struct {
	// Path names the program. Empty means "yt-dlp" on the PATH.
	Path string
	// Env is its environment, which must hold none of reelin's secrets.
	Env []string
}

// Find returns the program's path, or an error that says how to get it.
func (p Program) Find() (string, error) {
	name := cmp.Or(p.Path, "yt-dlp")
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not installed; %s", name, HowToInstall)
	}
	return path, nil
}

// Examine describes the program's version and age. An error says what is wrong
// with it, and what to do.
func (p Program) Examine(ctx context.Context, now time.Time) (string, error) {
	path, err := p.Find()
	if err != nil {
		return "", fmt.Errorf("not found; only the sites that it knows need it; %s", HowToInstall)
	}
	cmd := exec.CommandContext(ctx, path, "--ignore-config", "--version")
	cmd.Env = p.Env
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s does not run: %w", path, err)
	}
	// A nightly build has its time of day after the date.
	version := strings.TrimSpace(string(out))
	released, err := time.Parse("2006.01.02", version[:min(len(version), len(oldestVersion))])
	if err != nil {
		return "", fmt.Errorf("%s gives its version as %.40q, which is not one of yt-dlp's", path, version)
	}
	age := max(now.Sub(released), 0)
	about := fmt.Sprintf("version %s at %s, %d days old", version, path, int(age.Hours()/24))
	switch {
	case version < oldestVersion:
		return "", fmt.Errorf("%s; reelin needs %s or later; %s", about, oldestVersion, HowToInstall)
	case age > staleAfter:
		return "", fmt.Errorf("%s; sites change, so update it; %s", about, HowToInstall)
	}
	return about, nil
}

// Match reports, for each link, whether yt-dlp or one of the user's plugins has
// an extractor for its site. It makes no request. dir is as in [Options].
func (p Program) Match(ctx context.Context, dir, args string, links []string) ([]bool, error) {
	proc, err := start(ctx, Options{Program: p, Dir: dir, Secrets: crawler.Secrets{YtdlpArgs: args}, Pages: offline{}}, func(string) {})
	if err != nil {
		return nil, err
	}
	defer proc.stop()
	var answer struct{ Matches []bool }
	err = proc.call(ctx, "match", fields{"urls": links}, &answer)
	return answer.Matches, err
}
