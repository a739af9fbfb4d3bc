package httpx

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
)

const cookieFile = "# Netscape HTTP Cookie File\n" +
	".site.example\tTRUE\t/\tFALSE\t0\twide\ta b=c\n" +
	"#HttpOnly_site.example\tFALSE\t/\tTRUE\t4102444800\tsecure\t1\n" +
	"site.example\tFALSE\t/v\tFALSE\t\tempty\t\n" +
	"site.example\tFALSE\t/\tFALSE\t1000\texpired\t1\n"

func TestCookieFileAsPeopleSaveIt(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cookieFile)
	require.NoError(t, err)
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cookieFile) }
	for name, file := range map[string]string{
		"clean":        cookieFile,
		"BOM and CRLF": "\ufeff" + swap("\n", "\r\n\r\n"),
		"UTF-16":       utf16,
		"no header":    swap("# Netscape HTTP Cookie File\n", ""),
		"other case":   swap("TRUE", "True", "FALSE", "false", "site", "SITE"),
		"spaces":       swap("\t\t", " 0 ", "\t", "    "),
		"padded name":  swap("\twide\t", "\t wide \t"),
		"milliseconds": swap("4102444800", "4102444800000.5"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			jar, err := seededJar([]byte(file))
			require.NoError(t, err)
			for target, want := range map[string][]string{
				"https://site.example/v/1":  {"empty=", "wide=a b=c", "secure=1"},
				"http://site.example/":      {"wide=a b=c"},
				"https://cdn.site.example/": {"wide=a b=c"},
				"https://other.example/":    {},
			} {
				u, _ := Resolve("", target)
				assert.ElementsMatch(t, want, cookiePairs(jar.Cookies(u)), target)
			}
		})
	}
}

func TestCookieFileRefused(t *testing.T) {
	t.Parallel()
	for file, says := range map[string]string{
		`[{"name":"secret"}]`:                 "JSON",
		cookieFile + "session=secret; a=b":    "line 6",
		strings.Repeat("#", MaxCookieBytes+1): "8 MiB",
	} {
		_, err := ParseCookies([]byte(file))
		require.ErrorContains(t, err, says)
		assert.NotContains(t, err.Error(), "secret")
	}
}

func TestCookieValuesSurvive(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		value := make([]byte, rng.IntN(30))
		for i := range value {
			value[i] = byte('!' + rng.IntN('~'-'!'+1))
		}
		cookies, err := ParseCookies(fmt.Appendf(nil, "a.example\tFALSE\t/\tFALSE\t0\t%d\t%s", len(value), value))
		require.NoError(t, err)
		require.Equal(t, []string{fmt.Sprintf("%d=%s", len(value), value)}, cookiePairs(cookies))
	}
}

func FuzzCookies(f *testing.F) {
	f.Add(cookieFile)
	f.Fuzz(func(t *testing.T, file string) {
		if cookies, err := ParseCookies([]byte(file)); err == nil {
			header := http.Header{}
			mergeCookies(header, nil, cookies)
			require.True(t, httpguts.ValidHeaderFieldValue(header.Get("Cookie")))
		}
	})
}
