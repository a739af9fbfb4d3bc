package domainscan_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reelin-dev/reelin/internal/domainscan"
)

func TestListsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Domain\r\na.example\r\nbücher.example\r\n")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"plain":          "a.example\nxn--bcher-kva.example",
		"BOM and header": "\ufeffDomain Name\r\n\r\nA.EXAMPLE.\r\n  BÜCHER.example \r\n",
		"UTF-16":         wide,
		"comments":       "# sites\na.example # ours\n// theirs\nbücher。example\n",
		"URLs, repeats":  "HTTPS://me:pw@a.example:443/x?y=1,2\na.example/z\n*.a.example\nhttp://bücher.example#top\n",
		"ranked":         "1,a.example\n#N/A,bücher.example\n",
		"spreadsheet":    "sep=;\nowner;\"Site\";mirror\n\"Ann; Bob\";a.example;b.example\n;;\nc.example;\"bücher.example\";\n",
		"one line":       "a.example, bücher.example",
	} {
		list, err := domainscan.ParseList([]byte(text))
		require.NoError(t, err, name)
		assert.Equal(t, domainscan.List{Domains: []string{"a.example", "xn--bcher-kva.example"}}, list, name)
	}
}

func TestBadDomainsAreNamedAndTheRestIsUsed(t *testing.T) {
	t.Parallel()
	bad := []string{
		"not a domain.example", "ann@a.example", "ftp://a.example", "a..example", "-a.example", "1.5", "plums", "a.example:0", "a.example:99999",
		"b\xfccher.example", "a\x00b.example", strings.Repeat("a", 64) + ".example",
	}
	list, err := domainscan.ParseList([]byte("127.0.0.1:81\n" + strings.Join(bad, "\n") + "\n[::1]\nlocalhost:82\nab--c._d.example"))
	require.NoError(t, err)
	assert.Equal(t, []string{"127.0.0.1:81", "[::1]", "localhost:82", "ab--c._d.example"}, list.Domains)
	require.Len(t, list.Warnings, len(bad))
	assert.Equal(t, `line 3: "ann@a.example" is not a domain`, list.Warnings[1])

	for _, text := range []string{"", "domain\n# none\n", "\x89PNG\x00\x00\x01"} {
		_, err = domainscan.ParseList([]byte(text))
		assert.ErrorContains(t, err, "holds no domain")
	}
}

func TestSpellingNeverChangesADomain(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	for range 500 {
		domain := fmt.Sprintf("%sh%x.%s", pick("", "www.", "a-b."), random.Uint32(), pick("test", "co.uk"))
		quote := pick("", `"`)
		line := pick("", "7,", "7\t", " ") + quote + pick("", "http://", "HTTPS://") + pick(domain, strings.ToUpper(domain)) +
			pick("", ".", ":80") + pick("", "/", "/a?b") + quote + pick("", "\r\n", " # note\n")
		list, err := domainscan.ParseList([]byte(line))
		require.NoError(t, err, line)
		require.Equal(t, []string{domain}, list.Domains, line)
	}
}

func FuzzParseList(f *testing.F) {
	f.Add([]byte("rank,domain\n1,\"Bücher.example\"\nhttp://[::1]:8/"))
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := domainscan.ParseList(data)
		if err != nil {
			return
		}
		again, err := domainscan.ParseList([]byte(strings.Join(list.Domains, "\n")))
		require.NoError(t, err)
		require.Equal(t, domainscan.List{Domains: list.Domains}, again)
	})
}

func TestParsePaths(t *testing.T) {
	t.Parallel()
	paths, err := domainscan.ParsePaths([]string{"ads.txt", " /ads.txt", "/a b?c=1"})
	require.NoError(t, err)
	assert.Equal(t, []string{"/ads.txt", "/a%20b?c=1"}, paths)
	for _, bad := range []string{"", "/", "//other.test/a", "http://other.test/a", "/a\nb"} {
		_, err := domainscan.ParsePaths([]string{bad})
		assert.ErrorContains(t, err, "is not a path", bad)
	}
}
