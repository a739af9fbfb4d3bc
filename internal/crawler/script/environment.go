package script

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/secret"
)

var (
	// ourVariable matches what configures reelin, its database and its stores.
	ourVariable = regexp.MustCompile(`(?i)^((REELIN|AWS|MINIO|S3|WEBDAV|TEMPORAL|POSTGRES)_\w*|DATABASE_URL|` +
		`PG(PASS|HOST|PORT|USER|DATABASE|SERVICE|SSL)\w*)=`)
	proxyVariable = regexp.MustCompile(`(?i)^(http|https|all|no)_proxy=`)
)

// shortestSecret keeps a value such as "1" from costing a script its other variables.
const shortestSecret = 4

// WithoutOurs returns the variables that another program may inherit: none that
// configures reelin, or that holds one of its secrets.
func WithoutOurs(inherited, secrets []string) []string {
	return slices.DeleteFunc(slices.Clone(inherited), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		renamedSecret := len(value) >= shortestSecret && slices.Contains(secrets, value)
		return ourVariable.MatchString(variable) || renamedSecret
	})
}

// environment returns a script's variables, given ours.
func (s Spec) environment(inherited []string) []string {
	env := WithoutOurs(inherited, s.Secrets)
	if s.ProxyURL != "" {
		env = slices.DeleteFunc(env, proxyVariable.MatchString)
	}
	env = append(env,
		"PYTHONUTF8=1",
		// A lone surrogate becomes a JSON escape instead of an exception.
		"PYTHONIOENCODING=utf-8:backslashreplace",
		"PYTHONUNBUFFERED=1",
		// A script named random.py must not stand in for that module.
		"PYTHONSAFEPATH=1",
	)
	if s.ProxyURL != "" {
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			env = append(env, name+"="+s.ProxyURL)
		}
	}
	return append(env, s.Env...)
}

// mask hides the secrets that a script was handed or could find, should it print them.
func (s Spec) mask() *secret.Mask {
	return secret.NewMask(secret.Sources{Config: s.Config, Proxy: s.ProxyURL, Others: s.Secrets})
}
