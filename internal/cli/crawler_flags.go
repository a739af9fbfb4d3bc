package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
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
	maxBudget      = 10_000_000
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
	via                    *model.Via
	ytdlpArgs              *string
}

// declare declares the flags of the phases that a command does.
func (f *crawlerFlags) declare(flags *pflag.FlagSet, phases ...crawler.Phase) {
	if slices.Contains(phases, crawler.PhaseScript) {
		flags.StringVar(&f.id, "id", "", "the crawler's `ID`, new or to be updated (default: made from its name)")
		optionalFlag(flags, &f.config, "config", verbatim, "the script's or recipe's own settings: a `JSON` object or @FILE, in place of all saved keys")
		flags.BoolVar(&f.render, "render", false, "load a site's pages in Chromium")
	}
	if slices.Contains(phases, crawler.PhaseFetch) {
		optionalFlag(flags, &f.proxy, "proxy", verbatim, "fetch through this http, https, socks5 or socks5h `URL`")
		optionalFlag(flags, &f.cookies, "cookies", verbatim, "send the cookies of this Netscape cookies.txt `FILE`")
		optionalFlag(flags, &f.via, "via", parseVia, "`WHAT` looks for the videos at a URL: yt-dlp or finder (default: yt-dlp if it knows the site)")
		optionalFlag(flags, &f.ytdlpArgs, "ytdlp-args", verbatim, "more `OPTIONS` for yt-dlp, in one pair of quotes")
	}
	if slices.Contains(phases, crawler.PhaseTarget) {
		flags.Func("target", "import `N` new videos a run, or \"all\" (default 10)", f.setTarget)
	}
	for _, setting := range crawler.AllSettings() {
		if !slices.Contains(phases, setting.Phase) || strings.HasPrefix(setting.Flag, "target") {
			continue
		}
		declare := flags.Func
		if setting.Type == crawler.TypeSwitch {
			declare = flags.BoolFunc
		}
		declare(setting.Flag, setting.Description(), func(text string) error {
			value, err := parseSetting(setting, text)
			if err == nil {
				setting.Set(&f.settings, value)
			}
			return err
		})
	}
}

// setTarget reads the one flag that stands for two settings.
func (f *crawlerFlags) setTarget(text string) error {
	if strings.EqualFold(text, "all") {
		f.settings.All, f.settings.UniqueTarget = new(true), new(0)
		return nil
	}
	n, err := between(0, crawler.MaxTarget)(text)
	if err != nil {
		return fmt.Errorf("%w, or all", err)
	}
	f.settings.All, f.settings.UniqueTarget = new(false), &n
	return nil
}

func parseSetting(s crawler.Setting, text string) (any, error) {
	switch s.Type {
	case crawler.TypeCount:
		return between(0, cmp.Or(s.Max, math.MaxInt32))(text)
	case crawler.TypeSeconds:
		return wholeUnits(time.Second, time.Duration(cmp.Or(s.Max, math.MaxInt32))*time.Second)(text)
	case crawler.TypeSize:
		return config.ParseSize(text)
	case crawler.TypeLength:
		return videoLength(text)
	case crawler.TypeRate:
		return parser(config.Rate)(text)
	case crawler.TypeSwitch:
		return parseSwitch(text)
	case crawler.TypeChoice:
		return oneOf(s.ChoiceValues()...)(cmp.Or(text, s.Default))
	}
	if text != "" && s.Check != nil {
		return text, s.Check(text)
	}
	return text, nil
}

// resolve checks the flags and reads the files that they name. A result is
// nil if none of its flags was given.
func (f *crawlerFlags) resolve(p *program) (*model.Settings, *model.Secrets, error) {
	settings := f.settings
	for _, s := range crawler.AllSettings() {
		if upper, exceeds := s.Exceeds(settings); exceeds {
			return nil, nil, usagef("--%s is above --%s, so every file would be refused", s.Flag, upper.Flag)
		}
	}
	// With --server, the interpreter and the watched files are on the other machine.
	if p.cfg.Server == "" {
		if err := resolvePaths(&settings); err != nil {
			return nil, nil, err
		}
	}
	secrets, err := f.secrets(p)
	return ifSet(settings), ifSet(secrets), err
}

// resolvePaths checks the files that settings name, and makes their paths
// absolute, since the work may be done from another folder.
func resolvePaths(settings *model.Settings) error {
	for _, s := range crawler.AllSettings() {
		name, _ := s.Get(*settings).(string)
		if s.Type != crawler.TypeFile || name == "" {
			continue
		}
		path, err := existingPath(name)
		if err != nil {
			return fileError(name, err)
		}
		s.Set(settings, path)
	}
	if python := optional.Value(settings.Python); python != "" {
		if _, err := script.FindPython(python); err != nil {
			return usagef("--python: %w", err)
		}
		// If it is no file here, it is a command on PATH.
		if path, err := existingPath(python); err == nil {
			settings.Python = &path
		}
	}
	return nil
}

func existingPath(name string) (string, error) {
	if _, err := os.Stat(name); err != nil {
		return "", err
	}
	return filepath.Abs(name)
}

func (f *crawlerFlags) secrets(p *program) (model.Secrets, error) {
	secrets := model.Secrets{Proxy: f.proxy, Cookies: f.cookies, YtdlpArgs: f.ytdlpArgs}
	if proxy := optional.Value(f.proxy); proxy != "" {
		if _, err := httpx.ParseProxy(proxy); err != nil {
			return secrets, usagef("--proxy: %w", err)
		}
	}
	if _, err := (crawler.Secrets{YtdlpArgs: optional.Value(f.ytdlpArgs)}).YtdlpWords(); err != nil {
		return secrets, usagef("--ytdlp-args: %w", err)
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
