package weburl

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
)

// agrees checks the short cut against the WHATWG parser, and reports whether it was taken.
func agrees(t *testing.T, page, ref string) bool {
	page, err := Parse(page)
	if err != nil {
		return false
	}
	quick, ok := NewBase(page, "", nil).shortCut(ref)
	if ok {
		want, err := resolve(page, ref)
		require.NoError(t, err, "%q on %q", ref, page)
		require.Equal(t, want, quick, "%q on %q", ref, page)
	}
	return ok
}

func TestTheShortCutAgreesWithTheStandard(t *testing.T) {
	t.Parallel()
	pages := []string{"http://a.test", "https://a.test:8443/d/e/f.html?x=/y/z", "http://[::1]/d//", "http://a.test/a%2Fb/?"}
	starts := []string{"", "", "/", "../", "./", "http://", "https://", "http://a.test", "http://a.test/", "https://b-1.test/"}
	pieces := strings.Fields(`/ / / a b Z 0 0x 1 . .. ../ ./ ? # & = : :80 @ ; , + * ! $ ( ) ~ _ - % %2e %2E %2F %41 %z xn-- .test \ ' " | ^ [ é`)
	pieces = append(pieces, " ", "\t")
	rnd, taken := rand.New(rand.NewPCG(1, 2)), 0
	for range 60_000 {
		ref := starts[rnd.IntN(len(starts))]
		for range rnd.IntN(6) {
			ref += pieces[rnd.IntN(len(pieces))]
		}
		if agrees(t, pages[rnd.IntN(len(pages))], ref) {
			taken++
		}
	}
	assert.Greater(t, taken, 20_000)
}

func FuzzShortCut(f *testing.F) {
	f.Add("http://a.test/d/e?q", "../x?y#z")
	f.Add("https://a.test:1/", "http://b.test/p")
	f.Fuzz(func(t *testing.T, page, ref string) { agrees(t, page, ref) })
}

func TestAQueryUsesThePagesCharset(t *testing.T) {
	t.Parallel()
	abs, err := NewBase("http://a.test/", "/dir/", charmap.Windows1251).Resolve("я?я日#я")
	require.NoError(t, err)
	assert.Equal(t, "http://a.test/dir/%D1%8F?%FF%26%2326085%3B", abs)
}
