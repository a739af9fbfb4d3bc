package searchterm

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

// findsItself is the property that search rests on: whatever a title is, a
// query for it is well formed and asks only for terms that it has.
func findsItself(t *testing.T, title string) {
	have := Of(title, "", nil)
	for part := range strings.SplitSeq(Words(title), " & ") {
		if part != "" {
			term := strings.TrimSuffix(strings.TrimSuffix(part[1:], ":*"), "'")
			require.NotContains(t, term, "'")
			require.NotContains(t, term, `\`)
			require.True(t, utf8.ValidString(term))
			require.Contains(t, have, term, "title %q", title)
		}
	}
}

func TestAnyTitleFindsItself(t *testing.T) {
	t.Parallel()
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aZé ß'\\&:*!(日本ｶﾞー한ไทย🌲\u0301\ufe0f\x00-1Ⅷ")
	for range 2000 {
		title := make([]rune, random.IntN(12))
		for i := range title {
			title[i] = alphabet[random.IntN(len(alphabet))]
		}
		findsItself(t, string(title))
	}
}

func FuzzTerms(f *testing.F) {
	f.Add("Crème 北京 it's \xff")
	f.Fuzz(findsItself)
}

func TestNumbersInTitlesSortByValue(t *testing.T) {
	titles := []string{"9 lives", "10 days", "clip", "Clip 6", "clip 007", "clip 56", "clip 56 part 2", "clip 56 part 10", "clip a"}
	for i := range len(titles) - 1 {
		require.Less(t, SortKey(titles[i]), SortKey(titles[i+1]))
	}
}
