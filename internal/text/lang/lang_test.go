package lang_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/text/lang"
)

func TestEverySpellingGivesOneTag(t *testing.T) {
	t.Parallel()
	for want, spellings := range map[string][]string{
		"de":      {"de", "DE", " ger ", "deu", "German", "deutsch"},
		"en":      {"eng", "en-orig", "English"},
		"fr":      {"fre", "fra", "Français"},
		"he":      {"iw", "heb"},
		"pt-BR":   {"pt_br", "pt-BR"},
		"zh":      {"chi", "zho", "Chinese"},
		"zh-Hans": {"zh-hans"},
		"":        {"", "und", "mul", "zxx", "live_chat", "forced", "sdh", "1080p", "<b>"},
	} {
		for _, spelling := range spellings {
			assert.Equal(t, want, lang.Tag(spelling), spelling)
		}
	}
	assert.Equal(t, "German", lang.Name("ger"))
	assert.Equal(t, []string{"deu", "por", "und"}, []string{lang.ISO3("de"), lang.ISO3("pt-BR"), lang.ISO3("")})
}

func TestALabelThatOnlyNamesTheLanguageIsDropped(t *testing.T) {
	t.Parallel()
	for given, want := range map[[2]string][2]string{
		{"ger", "Deutsch"}:    {"de", ""},
		{"en-US", "en"}:       {"en-US", ""},
		{"", "French"}:        {"fr", ""},
		{"", "SDH"}:           {"", "SDH"},
		{"en", "English\nCC"}: {"en", "English CC"},
	} {
		tag, label := lang.Describe(given[0], given[1])
		assert.Equal(t, want, [2]string{tag, label})
	}
}

func TestList(t *testing.T) {
	t.Parallel()
	tags, err := lang.List("eng, German,")
	require.NoError(t, err)
	assert.Equal(t, []string{"en", "de"}, tags)
	_, err = lang.List("en,elvish")
	assert.ErrorContains(t, err, `"elvish" is no language`)
}
