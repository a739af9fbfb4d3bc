package finder

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// plain returns a literal as encoding/json would, with every scalar a string.
func (l *literal) plain() any {
	switch l.bracket {
	case 0:
		return l.text
	case '{':
		object := map[string]any{}
		for _, item := range l.items {
			object[item.key] = item.plain()
		}
		return object
	}
	list := []any{}
	for _, item := range l.items {
		list = append(list, item.plain())
	}
	return list
}

func randomValue(rnd *rand.Rand, depth int) any {
	text := func() string {
		letters := []rune(`ab /\"'<>{}[]():,+=*é風🪁`)
		var s strings.Builder
		for range rnd.IntN(8) {
			s.WriteRune(letters[rnd.IntN(len(letters))])
		}
		return s.String()
	}
	object, list := map[string]any{}, []any{}
	for range rnd.IntN(depth + 1) {
		object[text()] = randomValue(rnd, depth-1)
		list = append(list, randomValue(rnd, depth-1))
	}
	return []any{text(), object, list}[rnd.IntN(3)]
}

func TestAnyJSONInAScriptIsRead(t *testing.T) {
	t.Parallel()
	for seed := range uint64(300) {
		want := randomValue(rand.New(rand.NewPCG(seed, 0)), 4)
		encoded, err := json.MarshalIndent(want, "", " ")
		require.NoError(t, err)
		root := parseLiterals(fmt.Sprintf("/* it's */ var re = /['\"]/g; // it's\nstate = %s;", encoded))
		require.Len(t, root.items, 1, "%s", encoded)
		assert.Equal(t, want, root.items[0].plain(), "%s", encoded)
	}
	assert.Equal(t, "🪁 A", unescape(`\ud83e\ude81\n\x41`))
}

func TestHostileScriptsStayWithinLimits(t *testing.T) {
	t.Parallel()
	for _, code := range []string{
		strings.Repeat("[", 10_000) + `"/k.mp4"`,
		`a = "/k.mp4";` + strings.Repeat("a = a + a;", 1000),
		`a = ["/k.mp4"];` + strings.Repeat("player(a = [a, a]);", 1000),
		`player()` + strings.Repeat(".src()", 1000),
	} {
		assert.LessOrEqual(t, len(findIn(t, script(code)).Videos), 100)
	}
}

func FuzzScript(f *testing.F) {
	f.Add(`var b = "/m"; jwplayer('p').setup({sources: [{file: b + "/k.mp4", label: "720p"}], x: atob("L2subXA0")})`)
	f.Add("player(a = [a], `${x}/k.m3u8`, /[/'/, JSON.parse('{\\'a\\':\\u12}'))")
	f.Fuzz(func(t *testing.T, code string) { checkFind(t, script(code)) })
}
