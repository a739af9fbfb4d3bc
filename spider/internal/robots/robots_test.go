package robots

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(file string) *Rules { return Parse([]byte(file), []string{"reelin"}) }

func TestAllow(t *testing.T) {
	t.Parallel()
	const all = "User-agent: *\n"
	for name, c := range map[string]struct{ file, allowed, refused string }{
		"the longest match wins":   {all + "Allow: /a\nDisallow: /a/b\nAllow: /a/b/c", "/a /a/b/c/d", "/a/b /a/bc"},
		"Allow wins a tie":         {all + "Disallow: /a*\nAllow: /ab", "/ab", "/ac"},
		"stars and a dollar":       {all + "Disallow: /*.pdf$\nDisallow: /*?*sort=", "/a.pdf?x /a.PDF /sort=", "/a.pdf /a.pdf.pdf /l?a&sort=1"},
		"only the root":            {all + "Disallow: /\nAllow: /$", "/ /robots.txt", "/a /?q"},
		"an empty rule":            {all + "Disallow:", "/ /a", ""},
		"one spelling of an octet": {all + "Disallow: /ツ\nDisallow: /%7Ea\nDisallow: /x%2fy\nDisallow: /s%2A", "/x/y /sa", "/%e3%83%84 /~a /x%2Fy /s*"},
		"our groups are merged":    {"user-agent: REELIN/2\ndisallow: /a\n" + all + "Disallow: /\nUser-agent: x\n\nUser-agent: reelin\nDisallow: /b", "/c", "/a /b"},
		"our empty group":          {all + "Disallow: /\nUser-agent: reelin\nDisallow:", "/a", ""},
		"a longer name is another": {"User-agent: reelin-news\nDisallow: /", "/a", ""},
		"rules before any group":   {"Disallow: /a\r" + all + "Sitemap: /s\r  Disallow : /b # why", "/a", "/b"},
		"a line cut by the limit":  {all + "Disallow: /a\n#" + strings.Repeat("x", MaxBytes-40) + "\nDisallow: /bcd", "/b", "/a"},
	} {
		rules := parse(c.file)
		for target := range strings.FieldsSeq(c.allowed) {
			assert.True(t, rules.Allow(target), "%s: %s", name, target)
		}
		for target := range strings.FieldsSeq(c.refused) {
			assert.False(t, rules.Allow(target), "%s: %s", name, target)
		}
	}
}

func TestCrawlDelay(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{"0.5": time.Second / 2, "1e99": MaxDelay, "-1": 0, "NaN": 0, "soon": 0} {
		assert.Equal(t, want, parse("User-agent: *\nCrawl-delay: "+value).Delay, value)
	}
}

func TestPatternsMatchLikeRegularExpressions(t *testing.T) {
	t.Parallel()
	rnd := rand.New(rand.NewPCG(1, 2))
	word := func(letters string) string {
		w := "/"
		for range rnd.IntN(6) {
			w += string(letters[rnd.IntN(len(letters))])
		}
		return w
	}
	for range 5000 {
		pattern, target := word("ab/*")+[]string{"", "$"}[rnd.IntN(2)], word("ab/")
		matches := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(target)
		require.Equal(t, !matches, parse("User-agent: *\nDisallow: "+pattern).Allow(target), "%s against %s", pattern, target)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /*a%2$\nCrawl-delay: 1", "/a%")
	f.Fuzz(func(t *testing.T, file, target string) {
		rules := parse(file)
		assert.Equal(t, rules.Allow(target), rules.Allow(normalize(target)))
		assert.True(t, rules.Delay >= 0 && rules.Delay <= MaxDelay)
	})
}
