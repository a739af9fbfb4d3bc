package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/script"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/model/optional"
)

const (
	maxTarget      = crawler.MaxTarget
	maxBudget      = 10_000_000
	maxRounds      = 100
	maxCookieBytes = 1 << 20
	day            = 24 * time.Hour
)

// crawlerFlags are the flags for what is saved with a crawler. One that is not
// given leaves the saved value alone.
type crawlerFlags struct {
	settings               model.Settings
	config, proxy, cookies *string
	id                     string
	render                 bool
}

// declareSource declares the flags that say how to run a source.
func (f *crawlerFlags) declareSource(flags *pflag.FlagSet) {
	flags.StringVar(&f.id, "id", "", "the crawler's `ID`, new or to be updated (default: made from its name)")
	optionalFlag(flags, &f.config, "config", verbatim, "the script's or recipe's own settings: a `JSON` object or @FILE, in place of all saved keys")
	optionalFlag(flags, &f.settings.Python, "python", verbatim, "the interpreter or virtual environment, a `PATH`")
	optionalFlag(flags, &f.settings.IdleTimeoutSeconds, "idle-timeout", wholeUnits(time.Second, 7*day), "stop a script that is silent for this `DURATION`")
	flags.BoolVar(&f.render, "render", false, "load a site's pages in Chromium")
}

// declareFetch declares the flags that say how to reach a site.
func (f *crawlerFlags) declareFetch(flags *pflag.FlagSet) {
	s := &f.settings
	optionalFlag(flags, &f.proxy, "proxy", verbatim, "fetch through this http, https, socks5 or socks5h `URL`")
	optionalFlag(flags, &f.cookies, "cookies", verbatim, "send the cookies of this Netscape cookies.txt `FILE`")
	optionalFlag(flags, &s.UserAgent, "user-agent", verbatim, "the `TEXT` of the User-Agent header")
	optionalFlag(flags, &s.Connections, "connections", between(0, 256), "open at most `N` connections to one host")
	optionalFlag(flags, &s.RequestsPerSecond, "rate", parser(config.Rate), "send at most `N` requests a second to one host")
	optionalFlag(flags, &s.MaxHeight, "max-height", between(0, 100_000), "of a stream's renditions, take the best of at most `N` lines")
}

// declareImport declares the flags that say which videos to keep, and where.
func (f *crawlerFlags) declareImport(flags *pflag.FlagSet) {
	s := &f.settings
	optionalFlag(flags, &s.MinSizeBytes, "min-size", config.ParseSize, "refuse files below this `SIZE`")
	optionalFlag(flags, &s.MaxSizeBytes, "max-size", config.ParseSize, "refuse files above this `SIZE`")
	optionalFlag(flags, &s.MinDurationSeconds, "min-duration", videoLength, "refuse videos shorter than this `DURATION`")
	optionalFlag(flags, &s.MaxDurationSeconds, "max-duration", videoLength, "refuse videos longer than this `DURATION`")
	optionalSwitch(flags, &s.Perceptual, "perceptual", "match re-encoded copies; --perceptual=false leaves only exact ones")
	optionalFlag(flags, &s.Duplicates, "duplicates", oneOf(model.DuplicatePolicyFirst, model.DuplicatePolicyBetter), "`WHICH` copy to keep: first (default) or better")
	optionalFlag(flags, &s.Store, "store", verbatim, "the `NAME` of the store for new videos")
	optionalSwitch(flags, &s.VirusScan, "virus-scan", "pass downloads through clamd")
}

// declareAll declares every flag that is saved with a crawler, but for the
// target and the rounds, which crawl takes for one run only.
func (f *crawlerFlags) declareAll(flags *pflag.FlagSet) {
	s := &f.settings
	f.declareSource(flags)
	f.declareFetch(flags)
	f.declareImport(flags)
	optionalFlag(flags, &s.Archive, "archive", oneOf(model.ArchiveModeOff, model.ArchiveModePages, model.ArchiveModeAll), "`WHAT` to keep a web archive of: off (default), pages or all")
	optionalFlag(flags, &s.ScopeFile, "scope-file", verbatim, "have a recipe watch this `FILE` for prefixes to include and exclude")
	optionalFlag(flags, &s.SeedsFile, "seeds-file", verbatim, "have a recipe watch this `FILE` for further start URLs")
	optionalFlag(flags, &s.KeepVideos, "keep-videos", between(0, 1e9), "keep only the newest `N` videos")
	optionalFlag(flags, &s.KeepSizeBytes, "keep-size", config.ParseSize, "keep only the newest videos that fit in this `SIZE`")
	optionalFlag(flags, &s.KeepDays, "keep-days", between(0, 100_000), "keep a video for `N` days")
}

// resolve checks the flags and reads the files that they name. A result is
// nil if none of its flags was given.
func (f *crawlerFlags) resolve(p *program) (*model.Settings, *model.Secrets, error) {
	s := f.settings
	switch {
	case optional.Value(s.MaxSizeBytes) > 0 && optional.Value(s.MinSizeBytes) > *s.MaxSizeBytes:
		return nil, nil, usagef("--min-size is above --max-size, so every file would be refused")
	case optional.Value(s.MaxDurationSeconds) > 0 && optional.Value(s.MinDurationSeconds) > *s.MaxDurationSeconds:
		return nil, nil, usagef("--min-duration is above --max-duration, so every video would be refused")
	}
	// With --server, the interpreter and the watched files are on the other machine.
	if python := optional.Value(s.Python); python != "" && p.cfg.Server == "" {
		if _, err := script.FindPython(python); err != nil {
			return nil, nil, usagef("--python: %w", err)
		}
		if _, err := os.Stat(python); err == nil {
			if python, err = filepath.Abs(python); err != nil {
				return nil, nil, err
			}
			s.Python = &python
		}
	}
	for _, file := range []**string{&s.ScopeFile, &s.SeedsFile} {
		if name := optional.Value(*file); name != "" && p.cfg.Server == "" {
			path, err := filepath.Abs(name)
			if err == nil {
				_, err = os.Stat(path)
			}
			if err != nil {
				return nil, nil, fileError(name, err)
			}
			*file = &path
		}
	}
	secrets, err := f.secrets(p)
	return ifSet(s), ifSet(secrets), err
}

func (f *crawlerFlags) secrets(p *program) (model.Secrets, error) {
	secrets := model.Secrets{Proxy: f.proxy, Cookies: f.cookies}
	if proxy := optional.Value(f.proxy); proxy != "" {
		if _, err := httpx.ParseProxy(proxy); err != nil {
			return secrets, usagef("--proxy: %w", err)
		}
	}
	if name := optional.Value(f.cookies); name != "" {
		text, err := p.readText(name, maxCookieBytes)
		if err != nil {
			return secrets, usagef("--cookies: %w", err)
		}
		if _, err := httpx.ParseCookies(text); err != nil {
			return secrets, usagef("--cookies: %s: %w", name, err)
		}
		secrets.Cookies = new(string(text))
	}
	if f.config != nil {
		object, err := p.readConfig(*f.config)
		if err != nil {
			return secrets, usagef("--config: %w", err)
		}
		secrets.Config = &object
	}
	return secrets, nil
}

// readConfig reads a JSON object, or with @ the file that holds one. Its errors
// do not quote the text, which may hold a password.
func (p *program) readConfig(arg string) (json.RawMessage, error) {
	text := []byte(arg)
	if name, isFile := strings.CutPrefix(arg, "@"); isFile {
		var err error
		if text, err = p.readText(name, crawler.MaxConfigBytes); err != nil {
			return nil, err
		}
	} else if info, err := os.Stat(arg); err == nil && !info.IsDir() {
		return nil, usagef("%s is a file: write --config @%[1]s for a script's JSON, or --config-file %[1]s for reelin's own settings", arg)
	}
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return json.RawMessage("{}"), nil
	}
	var object json.RawMessage
	if err := json.Unmarshal(text, &object); err != nil {
		return nil, usagef(`not valid JSON (%w); write it like '{"page": 2}'`, err)
	}
	if object[0] != '{' {
		return nil, usagef(`not a JSON object; write it like '{"page": 2}'`)
	}
	return object, nil
}
