package download

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

// sounds spells each of a file's sounds as its language and sample rate, which
// the tests choose so that it tells where the sound came from.
func sounds(t *testing.T, file File) (spelled []string) {
	c := &clip{path: file.Path, format: "mov"}
	require.NoError(t, (&assembly{media: mediatest.Tools(t)}).probe(t.Context(), c))
	for _, s := range c.sounds {
		spelled = append(spelled, s.Tags.Language+" "+s.Rate)
		assert.InDelta(t, c.picture.Duration, s.Duration, 0.4)
	}
	return spelled
}

func TestAudioLanguages(t *testing.T) {
	t.Parallel()
	film := newFootage(t, mediatest.Spec{Seed: 1, Seconds: 4, Sound: true})
	dub := footage{path: mediatest.Clip(t, mediatest.Spec{Seed: 2, Seconds: 4, FPS: 1, Sound: true, Args: []string{"-ar", "22050"}})}
	master := func(english string) string {
		return strings.Join([]string{
			"#EXTM3U", `#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="Deutsch",URI="de/v.m3u8"`,
			`#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="Main",LANGUAGE="en",DEFAULT=YES` + english,
			`#EXT-X-STREAM-INF:BANDWIDTH=1,AUDIO="a"`, "picture/v.m3u8",
		}, "\n")
	}
	hls := site{}.under("/picture", film.hls(t, "")).under("/en", film.hls(t, "-vn")).under("/de", dub.hls(t, "-vn")).
		with("/v.m3u8", master(`,URI="en/v.m3u8"`))
	both := footage{path: mediatest.FFmpeg(t, "both.mp4", slices.Concat(media.Input(film.path), media.Input(dub.path),
		strings.Fields("-map 0 -map 1:a -c copy -metadata:s:a:0 language=eng -metadata:s:a:1 language=ger"))...)}
	twice := playlist("v0.ts", "v1.ts", "#EXT-X-DISCONTINUITY", "v0.ts", "v1.ts")
	want := []string{"eng 16000", "deu 22050"}

	for name, s := range map[string]site{
		"HLS renditions":           hls,
		"one inside the variant":   hls.with("/v.m3u8", master("")),
		"both inside the variant":  both.hls(t, "-map 0"),
		"DASH":                     both.pack(t, "-map 0 -f dash -seg_duration 2 DIR/v.m3u8"),
		"across a discontinuity":   hls.with("/picture/v.m3u8", playlist("v0.ts", "#EXT-X-DISCONTINUITY", "v1.ts")),
		"inside, across a restart": both.hls(t, "-map 0").with("/v.m3u8", twice),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file, err := newRig(t, s.serve).fetch("/v.m3u8")
			require.NoError(t, err)
			assert.Equal(t, want, sounds(t, file))
			assert.Empty(t, file.Losses)
		})
	}
	t.Run("only those that the crawler names", func(t *testing.T) {
		t.Parallel()
		g := newRig(t, hls.serve)
		file, err := g.fetchWith("/v.m3u8", Request{Languages: []string{"fr", "de"}})
		require.NoError(t, err)
		assert.Equal(t, want[1:], sounds(t, file))
		assert.Empty(t, g.seen("/en/v.m3u8"))

		file, err = newRig(t, hls.serve).fetchWith("/v.m3u8", Request{Languages: []string{"fr"}})
		require.NoError(t, err)
		assert.Equal(t, want[:1], sounds(t, file), "a video is never left silent")
	})
	t.Run("one that is not there is reported", func(t *testing.T) {
		t.Parallel()
		for _, gone := range []string{"/de/v.m3u8", "/de/v1.ts"} {
			s := hls.with(gone)
			delete(s, gone)
			file, err := newRig(t, s.serve).fetch("/v.m3u8")
			require.NoError(t, err)
			assert.Equal(t, want[:1], sounds(t, file))
			require.Len(t, file.Losses, 1)
			assert.Equal(t, "de", file.Losses[0].Language)
			assert.Contains(t, file.Losses[0].Message, gone+" answered 404")
		}
	})
	t.Run("links of their own, each with its headers", func(t *testing.T) {
		t.Parallel()
		s := film.pack(t, "-an DIR/v.mp4 -c copy -vn DIR/en.m4a").under("/de", dub.hls(t, "-vn"))
		g := newRig(t, s.serve)
		req := Request{Header: http.Header{"X-For": {"picture"}}, Sounds: []Sound{
			{URL: g.url + "/en.m4a", Language: "en"}, {URL: g.url + "/de/v.m3u8", Language: "de", Header: http.Header{"X-For": {"dub"}}},
		}}
		file, err := g.fetchWith("/v.mp4", req)
		require.NoError(t, err)
		assert.Equal(t, want, sounds(t, file))
		assert.Equal(t, film.frames, frames(t, file.Path))
		for path, header := range map[string]string{"/v.mp4": "picture", "/en.m4a": "", "/de/v1.ts": "dub"} {
			assert.Equal(t, header, g.seen(path)[0].Header.Get("X-For"), path)
		}

		require.NoError(t, g.Discard("key"))
		req.Sounds[0].URL += "x"
		_, err = g.fetchWith("/v.mp4", req)
		requireFault(t, err, fault.HTTPError, "its sound", "404")
	})
}

func TestVP8IsKeptInMatroska(t *testing.T) {
	t.Parallel()
	film := newFootage(t, mediatest.Spec{Seconds: 4, Sound: true, Ext: "webm", Args: strings.Fields("-c:v libvpx -deadline realtime -c:a libvorbis")})
	file, err := newRig(t, film.pack(t, "-f dash -seg_duration 2 -dash_segment_type webm DIR/v.mpd").serve).fetch("/v.mpd")
	require.NoError(t, err)
	assert.Equal(t, film.frames, frames(t, file.Path))
}

// cues spells each subtitle as its language and the start of each cue, to a tenth of a second.
func cues(file File) (spelled []string) {
	for _, s := range file.Subtitles {
		text := strings.TrimSpace(s.Language + " " + s.Label)
		for _, cue := range strings.Split(strings.TrimSpace(s.VTT), "\n\n")[1:] {
			times, words, _ := strings.Cut(cue, "\n")
			text += fmt.Sprintf(" %s=%s", times[7:10], words)
		}
		spelled = append(spelled, text)
	}
	return spelled
}

func TestHLSSubtitles(t *testing.T) {
	t.Parallel()
	film := newFootage(t, mediatest.Spec{Seed: 1, Seconds: 4})
	const header = "WEBVTT\nX-TIMESTAMP-MAP=LOCAL:00:00:00.000,MPEGTS:900000\n"
	const key = "0123456789abcdef"
	s := site{}.under("/picture", film.hls(t, "-output_ts_offset 8.6")). // with the muxer's own 1.4 s, it starts at 10 s
										with("/picture/v.m3u8", playlist("v0.ts", "v1.ts", "#EXT-X-DISCONTINUITY", "v0.ts")).
										with("/v.m3u8", "#EXTM3U",
			`#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="English",LANGUAGE="eng",URI="en.m3u8"`,
			`#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="Signs",LANGUAGE="de",FORCED=YES,URI="de.m3u8"`,
			`#EXT-X-MEDIA:TYPE=SUBTITLES,GROUP-ID="s",NAME="French",LANGUAGE="fr",URI="fr.m3u8"`,
			`#EXT-X-STREAM-INF:BANDWIDTH=1,SUBTITLES="s"`, "picture/v.m3u8").
		with("/en.m3u8", playlist("0.vtt", "1.vtt", "#EXT-X-DISCONTINUITY", "2.vtt")).
		with("/0.vtt", header, "00:01.000 --> 00:03.000", "across").
		with("/1.vtt", header, "00:01.000 --> 00:03.000", "across", "", "00:03.500 --> 00:04.000", "late").
		with("/2.vtt", header, "00:00.500 --> 00:01.000", "again").
		with("/de.m3u8", playlist(`#EXT-X-KEY:METHOD=AES-128,URI="key"`, "de.vtt")).with("/key", key).
		with("/de.vtt", encrypt([]byte("WEBVTT\n\n00:01.500 --> 00:02.000\nSchild"), key, 0)).
		with("/fr.m3u8", playlist("0.vtt", "gone.vtt"))
	g := newRig(t, s.serve)
	file, err := g.fetch("/v.m3u8")
	require.NoError(t, err)
	assert.Equal(t, []string{"en 1.0=across 3.5=late 4.5=again", "de Signs 1.5=Schild"}, cues(file))
	assert.True(t, file.Subtitles[1].Forced)
	require.Len(t, file.Losses, 1)
	assert.Contains(t, file.Losses[0].Message, "gone.vtt answered 404")

	again, err := g.fetch("/v.m3u8")
	require.NoError(t, err)
	assert.Equal(t, file, again, "they are kept with the finished file")
	assert.Len(t, g.seen("/en.m3u8"), 1)

	alone, err := FetchSubtitle(t.Context(), g.client, g.url+"/de.m3u8", nil)
	require.NoError(t, err)
	assert.Equal(t, file.Subtitles[1].VTT, string(alone))
}

// mp4Box packs words of 32 bits, strings and other boxes.
func mp4Box(kind string, parts ...any) []byte {
	var body bytes.Buffer
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			body.Write(binary.BigEndian.AppendUint32(nil, uint32(part)))
		default:
			fmt.Fprintf(&body, "%s", part)
		}
	}
	return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(8+body.Len())), []byte(kind), body.Bytes())
}

// textFragment has samples of one second each, on a clock of 1000 ticks a second.
func textFragment(start int, samples ...any) string {
	run := []any{0x300, len(samples)}
	for _, sample := range samples {
		run = append(run, 1000, len(fmt.Sprintf("%s", sample)))
	}
	track := mp4Box("traf", mp4Box("tfhd", 0, 1), mp4Box("tfdt", 0, start), mp4Box("trun", run...))
	return string(mp4Box("moof", track)) + string(mp4Box("mdat", samples...))
}

func TestDASHSubtitles(t *testing.T) {
	t.Parallel()
	film := newFootage(t, mediatest.Spec{Seed: 1, Seconds: 4})
	header := string(mp4Box("moov", mp4Box("trak", mp4Box("tkhd", 0, 0, 0, 1), mp4Box("mdia", mp4Box("mdhd", 0, 0, 0, 1000)))))
	packed := textFragment(10_000, mp4Box("vtte"), mp4Box("vttc", mp4Box("payl", "packed")))
	period := `<Period duration="PT4S">
		<AdaptationSet mimeType="video/mp4"><Representation><BaseURL>v.mp4</BaseURL></Representation></AdaptationSet>
		<AdaptationSet mimeType="text/vtt" lang="en"><Representation><BaseURL>en.vtt</BaseURL></Representation></AdaptationSet>
		<AdaptationSet mimeType="application/mp4" codecs="wvtt" lang="de"><Role value="caption"/><Representation><BaseURL>de.mp4</BaseURL>` +
		fmt.Sprintf(`<SegmentList presentationTimeOffset="10"><Initialization range="0-%d"/><SegmentURL mediaRange="%d-%d"/></SegmentList>`,
			len(header)-1, len(header), len(header+packed)-1) + `</Representation></AdaptationSet>
		<AdaptationSet mimeType="application/mp4" codecs="stpp" lang="fr"><SegmentTemplate initialization="init" media="fr$Number$" duration="4"/><Representation/></AdaptationSet>
		<AdaptationSet contentType="text" lang="it"><Representation/></AdaptationSet></Period>`
	s := film.pack(t, "DIR/v.mp4").with("/v.mpd", "<MPD>", period, period, "</MPD>").
		with("/en.vtt", "WEBVTT", "", "00:00.500 --> 00:01.000", "plain", "", "00:05.000 --> 00:06.000", "past the period").
		with("/de.mp4", header+packed).with("/init", header).
		with("/fr1", textFragment(0, `<tt><body><p begin="2s" end="3s">document</p></body></tt>`))
	file, err := newRig(t, s.serve).fetch("/v.mpd")
	require.NoError(t, err)
	assert.Equal(t, []string{"en 0.5=plain 4.5=plain", "de captions 1.0=packed 5.0=packed", "fr 2.0=document 6.0=document"}, cues(file))
	require.Len(t, file.Losses, 1)
	assert.Equal(t, "it", file.Losses[0].Language)
}

func FuzzSubtitleSegment(f *testing.F) {
	header := string(mp4Box("moov", mp4Box("trak", mp4Box("tkhd", 0, 0, 0, 1), mp4Box("mdia", mp4Box("mdhd", 0, 0, 0, 1000)))))
	whole := header + textFragment(5, mp4Box("vttc", mp4Box("sttg", "line:0"), mp4Box("payl", "a")), "<tt/>")
	for cut := range len(whole) + 1 {
		f.Add([]byte(whole[:cut]))
		f.Add([]byte(whole[:cut] + "\xff" + whole[min(cut+1, len(whole)):]))
	}
	from, err := newLink("http://site.test/a", nil)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, data []byte) {
		cues, _, _ := readCues(from, data)
		for _, c := range cues {
			require.NotContains(t, c.Text+c.Settings, "-->")
		}
	})
}
