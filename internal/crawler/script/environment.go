package script

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// ourVariable matches what configures reelin, its database and its stores.
	ourVariable = regexp.MustCompile(`(?i)^((REELIN|AWS|MINIO|S3|WEBDAV|TEMPORAL|POSTGRES)_\w*|DATABASE_URL|` +
		`PG(PASS|HOST|PORT|USER|DATABASE|SERVICE|SSL)\w*)=`)
	proxyVariable = regexp.MustCompile(`(?i)^(http|https|all|no)_proxy=`)
	secretKey     = regexp.MustCompile(`(?i)pass(word|wd)|secret|token|cookie|authorization|api.?key|session`)
)

// shortestSecret keeps a value such as "1" from being masked all over a log.
const shortestSecret = 4

// environment returns a script's variables, given ours.
func (s Spec) environment(inherited []string) []string {
	env := slices.DeleteFunc(slices.Clone(inherited), func(variable string) bool {
		_, value, _ := strings.Cut(variable, "=")
		return ourVariable.MatchString(variable) ||
			s.ProxyURL != "" && proxyVariable.MatchString(variable) ||
			len(value) >= shortestSecret && slices.Contains(s.Secrets, value)
	})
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

// mask hides the secrets that a script was handed, should it print them.
func (s Spec) mask() *strings.Replacer {
	secrets := slices.Clone(s.Secrets)
	var pairs []string
	if proxy, err := url.Parse(s.ProxyURL); err == nil {
		if password, _ := proxy.User.Password(); password != "" {
			login := s.ProxyURL[strings.Index(s.ProxyURL, "//")+2 : strings.LastIndexByte(s.ProxyURL, '@')]
			_, asWritten, _ := strings.Cut(login, ":")
			basic := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
			secrets = append(secrets, password, asWritten, basic)
			pairs = append(pairs, ":"+asWritten+"@", ":***@")
		}
	}
	var config any
	if json.Unmarshal(s.Config, &config) == nil {
		secrets = appendSecrets(secrets, config, false)
	}
	// Longest first, since one secret may begin with another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "***")
		}
	}
	return strings.NewReplacer(pairs...)
}

// appendSecrets adds the strings that a config keeps under keys like "token".
func appendSecrets(secrets []string, value any, secret bool) []string {
	switch value := value.(type) {
	case string:
		if secret {
			secrets = append(secrets, value)
		}
	case []any:
		for _, element := range value {
			secrets = appendSecrets(secrets, element, secret)
		}
	case map[string]any:
		for key, element := range value {
			secrets = appendSecrets(secrets, element, secret || secretKey.MatchString(key))
		}
	}
	return secrets
}
