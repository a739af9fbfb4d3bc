package subtitle_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/reelin-dev/reelin/internal/text/subtitle"
)

const want = "WEBVTT\n\n00:00:01.500 --> 00:00:03.000\nA <i>wren</i> &amp; a\nrobin, café\n\n01:00:04.000 --> 01:00:05.250\n1984\n"

var formats = map[string]string{
	"WebVTT": "WEBVTT - birds\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE a remark\n\nfirst\n00:01.500 --> 00:03.000\n" +
		"<v Ann>A <i.loud>wren</i> &amp; <00:00:02.000><c>a</c>\nrobin, caf&eacute;\n\nNOTE more\n\n2\n01:00:04.000 --> 01:00:05.250\n \n1984\n",
	"SubRip": "1\n00:00:01,500 --> 00:00:03,000 X1:1 X2:2\n<font color=\"red\">A <I>wren</I> & a</font>\n\nrobin, café\n\n\n2\n1:00:04,0 --> 01:00:05,25\n1984\n",
	"ASS": "[Script Info]\nTitle: Birds\n\n[V4+ Styles]\nFormat: Name, Fontname\n\n[Events]\nFormat: Layer, Start, End, Style, Text\n" +
		"Dialogue: 0,1:00:04.00,1:00:05.25,Default,{\\blur2\\pos(1,2)}1984\nComment: 0,0:00:00.00,0:00:09.00,Default,unseen\n" +
		"Dialogue: 0,0:00:00.00,0:00:09.00,Default,{\\p1}m 0 0 l 9 9{\\p0}\n" +
		"Dialogue: 0,0:00:01.50,0:00:03.00,Default,A {\\i1}wren{\\i0} & a\\Nrobin, café\n",
	"TTML": `<?xml version="1.0"?><!-- birds --><tt xmlns="http://www.w3.org/ns/ttml" ttp:tickRate="1000" ttp:frameRate="20"><head><title>x</title></head><body>
		<div begin="1s"><p begin="500t" dur="1500ms">A <span tts:fontStyle="italic">wren</span>
		&amp; a<br/>robin, café</p></div><p><span begin="01:00:04.000" end="01:00:05:05">1984</span></p></body></tt>`,
}

func convert(t *testing.T, data, language string) string {
	t.Helper()
	cues, err := subtitle.Parse(subtitle.Decode([]byte(data), language))
	require.NoError(t, err)
	return string(subtitle.VTT(cues))
}

func TestEveryFormatHoweverItIsSaved(t *testing.T) {
	t.Parallel()
	for name, text := range formats {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		latin, err := charmap.Windows1252.NewEncoder().String(text)
		require.NoError(t, err)
		for how, saved := range map[string]string{
			"plain": text, "BOM": "\ufeff" + text, "UTF-16": utf16, "Windows-1252": latin, "blank start": "\n\n" + text,
			"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "CR": strings.ReplaceAll(text, "\n", "\r"), "no last line end": strings.TrimSpace(text),
		} {
			assert.Equal(t, want, convert(t, saved, "en"), "%s, %s", name, how)
		}
	}
}

func TestTheLanguageTellsTheCodePage(t *testing.T) {
	t.Parallel()
	const text = "1\n00:00:01,000 --> 00:00:02,000\nПтица\n"
	legacy, err := charmap.Windows1251.NewEncoder().String(text)
	require.NoError(t, err)
	assert.Contains(t, convert(t, legacy, "ru-RU"), "Птица")
	assert.Contains(t, convert(t, text, "ru"), "Птица")
}

func TestMarkupStaysText(t *testing.T) {
	t.Parallel()
	got := convert(t, "WEBVTT\n\n00:01.000 --> 00:02.000 line:10% onload:x\n<script>x()</script><b onclick=\"x()\">&lt;img&gt;</b>&#10;&#10;a --> b\n", "")
	assert.Equal(t, "WEBVTT\n\n00:00:01.000 --> 00:00:02.000 line:10%\n&lt;script&gt;x()&lt;/script&gt;<b>&lt;img&gt;</b>\na --&gt; b\n", got)
}

func TestOtherTextIsRefused(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "<html><body>Not found</body></html>", `{"events": []}`} {
		_, err := subtitle.Parse(text)
		assert.ErrorIs(t, err, subtitle.ErrFormat, text)
	}
	_, err := subtitle.Parse("<tt>" + strings.Repeat("<div>", 1000))
	assert.ErrorContains(t, err, "limit of 100")
}

func TestCuesOfSegmentsAreJoined(t *testing.T) {
	t.Parallel()
	cue := func(start, end int, text string) subtitle.Cue {
		return subtitle.Cue{Start: time.Duration(start) * time.Second, End: time.Duration(end) * time.Second, Text: text}
	}
	assert.Equal(t, []subtitle.Cue{cue(0, 3, "a"), cue(1, 2, "b"), cue(5, 6, "a")},
		subtitle.Join([]subtitle.Cue{cue(0, 2, "a"), cue(1, 2, "b"), cue(2, 3, "a"), cue(1, 2, "b"), cue(5, 6, "a")}))
	assert.Equal(t, []subtitle.Cue{cue(0, 1, "b")}, subtitle.Shift([]subtitle.Cue{cue(0, 2, "a"), cue(1, 3, "b")}, -2))
}

var keptTags = regexp.MustCompile(`</?[biu]>`)

// requireSafe holds whatever was read to what the package promises of its output.
func requireSafe(t *testing.T, text string) {
	cues, err := subtitle.Parse(subtitle.Decode([]byte(text), ""))
	if err != nil {
		return
	}
	written := string(subtitle.VTT(cues))
	require.NotContains(t, keptTags.ReplaceAllString(written, ""), "<", "%q", text)
	require.Equal(t, len(cues), strings.Count(written, "-->"), "%q", text)
	again, err := subtitle.Parse(written)
	require.NoError(t, err)
	require.Equal(t, written, string(subtitle.VTT(again)), "%q", text)
}

func TestDamagedFilesGiveSafeVTT(t *testing.T) {
	t.Parallel()
	pieces := []string{"\n", "\n\n", "<", ">", "-->", "&", "&#13;", "{", "}", "<b>", "</p>", "<img src=x>", "\xff", "\x00", "9", ":", "-", "NaN"}
	for name, text := range formats {
		for seed := range uint64(150) {
			rng := rand.New(rand.NewPCG(seed, uint64(len(name))))
			damaged := text
			for range 1 + rng.IntN(6) {
				at := rng.IntN(len(damaged))
				damaged = fmt.Sprint(damaged[:at], pieces[rng.IntN(len(pieces))], damaged[min(len(damaged), at+rng.IntN(3)):])
			}
			requireSafe(t, damaged)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range formats {
		f.Add(text)
	}
	f.Fuzz(requireSafe)
}
