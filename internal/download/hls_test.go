package download

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/media/mediatest"
)

const (
	keyA = "0123456789abcdef"
	keyB = "fedcba9876543210"
	png  = "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x06\x00\x00\x00\x00\x00\x00\x00IEND"
)

func TestHLS(t *testing.T) {
	t.Parallel()
	film := newFootage(t, mediatest.Spec{Seed: 1, Seconds: 6, Sound: true})
	plain := film.hls(t, "")
	want, err := os.ReadFile(newRig(t, plain.serve).plays("/v.m3u8", film.frames).Path)
	require.NoError(t, err)
	other := newFootage(t, mediatest.Spec{Seed: 2, Seconds: 6, Sound: true})
	otherSite := other.hls(t, "")

	t.Run("served in any way gives the same file", func(t *testing.T) { testSameFile(t, plain, want) })
	t.Run("is refused", func(t *testing.T) { testRefused(t, plain) })
	t.Run("resumes", func(t *testing.T) { testResumes(t, plain, otherSite, want, other) })
	t.Run("is joined", func(t *testing.T) { testJoined(t, film, plain.under("/other", otherSite), other) })
}

// tampered serves plain, except that h takes the given number of requests for
// the middle segment.
func tampered(plain site, times int, h func(w http.ResponseWriter, r *http.Request, segment []byte)) handler {
	return func(w http.ResponseWriter, r *http.Request, nth int) {
		if r.URL.Path == "/v1.ts" && nth <= times {
			h(w, r, plain["/v1.ts"])
		} else {
			plain.serve(w, r, nth)
		}
	}
}

func testSameFile(t *testing.T, plain site, want []byte) {
	t.Parallel()
	v0, v1, v2 := plain["/v0.ts"], plain["/v1.ts"], plain["/v2.ts"]
	ranges := plain.with("/all", "junk"+string(v0)+string(v1)+"junk"+string(v2)).with("/v.m3u8", playlist(
		fmt.Sprintf("#EXT-X-BYTERANGE:%d@4", len(v0)), "all",
		fmt.Sprintf("#EXT-X-BYTERANGE:%d", len(v1)), "all",
		fmt.Sprintf("#EXT-X-BYTERANGE:%d@%d", len(v2), 8+len(v0)+len(v1)), "all"))
	var open atomic.Int32

	for name, h := range map[string]handler{
		"redirected to a script, with relative segments": func(w http.ResponseWriter, r *http.Request, nth int) {
			if r.URL.Path == "/v.m3u8" {
				http.Redirect(w, r, "/cdn/stream.php?id=1", http.StatusFound)
				return
			}
			site{}.under("/cdn", plain.with("/stream.php", string(plain["/v.m3u8"]))).serve(w, r, nth)
		},
		"best rendition, past one that is gone": plain.with("/best", string(plain["/v.m3u8"])).with("/v.m3u8",
			"#EXTM3U", "#EXT-X-STREAM-INF:BANDWIDTH=9,RESOLUTION=16x9", "v0.ts", "#EXT-X-STREAM-INF:BANDWIDTH=2,RESOLUTION=160x90", "gone",
			"#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=160x90", "best").serve,
		"AES-128 by sequence number, a key change, then in the clear": plain.
			with("/a.key", keyA+"\n").with("/b.key", hex.EncodeToString([]byte(keyB))).
			with("/v0.ts", encrypt(v0, keyA, 7)).with("/v1.ts", encrypt(v1, keyB, 8)).
			with("/v.m3u8", playlist("#EXT-X-MEDIA-SEQUENCE:7", `#EXT-X-KEY:METHOD=AES-128,URI="a.key"`, "v0.ts",
				`#EXT-X-KEY:METHOD=AES-128,URI="b.key"`, "v1.ts", "#EXT-X-KEY:METHOD=NONE", "v2.ts")).serve,
		"AES-128 with an IV and an inline key, and an unannounced clear segment": plain.
			with("/v0.ts", encrypt(v0, keyA, 0x2a)).with("/v1.ts", encrypt(v1, keyA, 0x2a)).
			with("/v.m3u8", playlist(`#EXT-X-KEY:METHOD=AES-128,IV=0x2A,URI="data:;base64,`+base64.StdEncoding.EncodeToString([]byte(keyA))+`"`,
				"v0.ts", "v1.ts", "v2.ts")).serve,
		"behind pictures and false extensions": plain.
			with("/0.png", png+string(v0)).with("/1.gif", "GIF89a"+strings.Repeat("G", 999)+"\x00"+string(v1)).with("/2.js", string(v2)+"\r\n").
			with("/v.m3u8", playlist("0.png", "1.gif", "2.js")).serve,
		"byte ranges":                         ranges.serve,
		"byte ranges that the server ignores": func(w http.ResponseWriter, r *http.Request, _ int) { chunked(w, ranges[r.URL.Path]) },
		"all gzipped": func(w http.ResponseWriter, r *http.Request, _ int) {
			w.Header().Set("Content-Encoding", "gzip")
			chunked(w, gzipped(plain[r.URL.Path]))
		},
		"all without a length": func(w http.ResponseWriter, r *http.Request, _ int) { unsized(w, plain[r.URL.Path]) },
		"segments need the playlist's token": func(w http.ResponseWriter, r *http.Request, nth int) {
			switch {
			case r.URL.Path == "/v.m3u8" && nth == 1:
				http.Redirect(w, r, "/v.m3u8?t=a%2Fb", http.StatusFound)
			case r.URL.RawQuery != "t=a%2Fb":
				w.WriteHeader(http.StatusForbidden)
			default:
				plain.serve(w, r, nth)
			}
		},
		"one connection at a time": func(w http.ResponseWriter, r *http.Request, nth int) {
			if open.Add(1) > 1 {
				open.Add(-1)
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			time.Sleep(50 * time.Millisecond)
			open.Add(-1)
			plain.serve(w, r, nth)
		},
		"no end tag, but static": plain.with("/v.m3u8", "#EXTM3U", "#EXTINF:2,", "v0.ts", "#EXTINF:2,", "v1.ts", "#EXTINF:2,", "v2.ts").serve,
		"playlist cut short once": func(w http.ResponseWriter, r *http.Request, nth int) {
			data := plain[r.URL.Path]
			if r.URL.Path == "/v.m3u8" && nth == 1 {
				data = data[:strings.LastIndex(string(data), "#EXTINF")]
			}
			serve(w, r, data)
		},
		"a segment is a page at first": tampered(plain, 2, func(w http.ResponseWriter, _ *http.Request, _ []byte) {
			_, _ = io.WriteString(w, "<html>Busy</html>")
		}),
		"a segment is short at first": tampered(plain, 2, func(w http.ResponseWriter, r *http.Request, segment []byte) { serve(w, r, segment[:5000]) }),
		"a segment closes between packets": tampered(plain, 1, func(w http.ResponseWriter, _ *http.Request, segment []byte) {
			unsized(w, segment[:20*188])
		}),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRig(t, h).gets("/v.m3u8", want)
		})
	}
}

func testRefused(t *testing.T, plain site) {
	t.Parallel()
	v1, v2 := string(plain["/v1.ts"]), string(plain["/v2.ts"])
	listing := func(lines ...string) handler { return plain.with("/v.m3u8", playlist(lines...)).serve }
	endless := func(text func(nth int) string) handler {
		return func(w http.ResponseWriter, _ *http.Request, nth int) { _, _ = io.WriteString(w, "#EXTM3U\n"+text(nth)) }
	}
	for name, tc := range map[string]struct {
		h      handler
		reason fault.Reason
		says   string
	}{
		"a segment is missing":  {listing("v0.ts", "gone.ts?token=x", "v2.ts"), fault.HTTPError, "segment 2 of 3"},
		"a segment is empty":    {plain.with("/v1.ts").serve, fault.Incomplete, "segment 2 of 3"},
		"a segment is a page":   {plain.with("/v1.ts", "<title>Oops</title>").serve, fault.Incomplete, `"Oops"`},
		"a segment is a list":   {plain.with("/v1.ts", "ffconcat version 1.0", "file 0").serve, fault.Incomplete, "text that begins"},
		"cut within a packet":   {plain.with("/v1.ts", v1[:5000]).serve, fault.Incomplete, "cut short"},
		"cut between packets":   {plain.with("/v1.ts", v1[:len(v1)/188/3*188]).serve, fault.Incomplete, "segment 2 of 3"},
		"last cut likewise":     {plain.with("/v2.ts", v2[:len(v2)/188/3*188]).serve, fault.Incomplete, "should add up to 6.0 s"},
		"zeros in a segment":    {plain.with("/v1.ts", v1[:1880]+string(make([]byte, 1880))+v1[3760:]).serve, fault.Incomplete, "damaged"},
		"the wrong segment":     {plain.with("/v1.ts", string(plain["/v0.ts"])).serve, fault.Incomplete, "another part"},
		"the key is missing":    {listing(`#EXT-X-KEY:METHOD=AES-128,URI="k"`, "v0.ts"), fault.HTTPError, "its key"},
		"the key is no key":     {listing(`#EXT-X-KEY:METHOD=AES-128,URI="v.m3u8"`, "v0.ts"), fault.Unsupported, "128-bit key"},
		"a local file as a key": {listing(`#EXT-X-KEY:METHOD=AES-128,URI="file:///k"`, "v0.ts"), fault.Unsupported, "not an http"},
		"a local file":          {listing("file:///v.ts"), fault.Unsupported, "not an http"},
		"FairPlay":              {listing(`#EXT-X-KEY:METHOD=SAMPLE-AES,URI="skd://k"`, "v0.ts"), fault.DRM, "FairPlay"},
		"no segments":           {listing(), fault.NotAVideo, "no segments"},
		"a master of itself":    {listing("#EXT-X-STREAM-INF:BANDWIDTH=1", "v.m3u8"), fault.Unsupported, "master playlists"},
		"the key is wrong": {plain.with("/k", keyB).with("/v0.ts", encrypt(plain["/v0.ts"], keyA, 0)).
			with("/v.m3u8", playlist(`#EXT-X-KEY:METHOD=AES-128,URI="k"`, "v0.ts")).serve, fault.Incomplete, "key is wrong"},
		"sliding": {endless(func(nth int) string {
			return fmt.Sprintf("#EXT-X-MEDIA-SEQUENCE:%d\n#EXTINF:0.2,\nv.ts\n", nth/4)
		}), fault.LiveStream, "live"},
		"sliding unnumbered": {endless(func(nth int) string { return fmt.Sprintf("#EXTINF:0.2,\nv%d.ts\n", nth/3) }), fault.LiveStream, "live"},
		"growing":            {endless(func(nth int) string { return strings.Repeat("#EXTINF:0.2,\nv.ts\n", nth) }), fault.LiveStream, "live"},
		"long under way":     {endless(func(int) string { return "#EXT-X-MEDIA-SEQUENCE:900\n#EXTINF:9,\nv.ts\n" }), fault.LiveStream, "live"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRig(t, tc.h).fails("/v.m3u8", tc.reason, tc.says)
		})
	}

	t.Run("credentials and the token stay with their origin", func(t *testing.T) {
		t.Parallel()
		cdn := newRig(t, func(w http.ResponseWriter, _ *http.Request, _ int) { w.WriteHeader(http.StatusForbidden) })
		g := newRig(t, listing(cdn.url+"/v0.ts"))
		_, err := g.fetchWith("/v.m3u8?token=secret", Request{Header: http.Header{
			"Cookie": {"a=b"}, "Authorization": {"Bearer c"}, "Referer": {"https://site.example/"},
		}})
		requireFault(t, err, fault.LinkExpired)
		require.NotEmpty(t, cdn.seen("/v0.ts"))
		for _, r := range cdn.seen("/v0.ts") {
			assert.Empty(t, r.URL.RawQuery+r.Header.Get("Cookie")+r.Header.Get("Authorization"))
			assert.Equal(t, "https://site.example/", r.Referer())
		}
	})
	t.Run("by Peek as well", func(t *testing.T) {
		t.Parallel()
		g := newRig(t, plain.with("/dead.m3u8", playlist("gone.ts")).serve)
		peeked, err := Peek(t.Context(), g.client, g.url+"/v.m3u8", nil)
		require.NoError(t, err)
		assert.Equal(t, Peeked{Kind: KindHLS}, peeked)
		_, err = Peek(t.Context(), g.client, g.url+"/dead.m3u8", nil)
		requireFault(t, err, fault.HTTPError, "first segment")
	})
}

func testResumes(t *testing.T, plain, replacement site, want []byte, other footage) {
	t.Parallel()
	// The first link expires halfway through the last segment.
	expire := func(t *testing.T, fresh site) *rig {
		files := site{}.under("/old", plain).under("/new", fresh)
		g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
			switch {
			case r.URL.Path != "/old/v2.ts":
				files.serve(w, r, nth)
			case nth == 1:
				cut(w, plain["/v2.ts"], 5000)
			default:
				w.WriteHeader(http.StatusForbidden)
			}
		})
		g.use(httpx.Options{AllowPrivate: true, Connections: 1})
		g.fails("/old/v.m3u8", fault.LinkExpired, "segment 3 of 3")
		return g
	}
	t.Run("under a fresh link", func(t *testing.T) {
		t.Parallel()
		g := expire(t, plain)
		g.gets("/new/v.m3u8", want)
		assert.Empty(t, g.seen("/new/v0.ts"))
		assert.Positive(t, rangeStart(g.seen("/new/v2.ts")[0]))
	})
	t.Run("not into another video", func(t *testing.T) {
		t.Parallel()
		expire(t, replacement).plays("/new/v.m3u8", other.frames)
	})
}

func testJoined(t *testing.T, film footage, both site, other footage) {
	t.Parallel()
	const fmp4 = "-hls_segment_type fmp4"
	master := strings.Join([]string{
		"#EXTM3U", `#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="main",DEFAULT=YES,URI="sound/v.m3u8"`,
		`#EXT-X-STREAM-INF:BANDWIDTH=1,AUDIO="a"`, "picture/v.m3u8",
	}, "\n")
	apart := func(picture, sound site) site {
		return site{}.under("/picture", picture).under("/sound", sound).with("/v.m3u8", master)
	}
	// twice plays a packaged playlist, and then again from its start.
	twice := func(s site) site {
		once, _, _ := strings.Cut(string(s["/v.m3u8"]), "#EXT-X-ENDLIST")
		_, entries, _ := strings.Cut(once, "#EXTINF")
		return s.with("/v.m3u8", once, "#EXT-X-DISCONTINUITY", "#EXTINF"+entries, "#EXT-X-ENDLIST")
	}
	// withAd interrupts the film with a clip that is encoded differently.
	withAd := func(t *testing.T, spec mediatest.Spec) (site, [][]string) {
		ad := newFootage(t, spec)
		list := playlist("v0.ts", "#EXT-X-DISCONTINUITY", "ad/v0.ts", "#EXT-X-DISCONTINUITY", "v1.ts", "v2.ts")
		return both.under("/ad", ad.hls(t, "")).with("/v.m3u8", list), [][]string{film.frames[:20], ad.frames, film.frames[20:]}
	}
	once, again := [][]string{film.frames}, [][]string{film.frames, film.frames}

	for name, build := range map[string]func(*testing.T) (site, [][]string){
		"fMP4":                func(t *testing.T) (site, [][]string) { return film.hls(t, fmp4), once },
		"fMP4 in byte ranges": func(t *testing.T) (site, [][]string) { return film.hls(t, fmp4+" -hls_flags single_file"), once },
		"fMP4 encrypted, header too": func(t *testing.T) (site, [][]string) {
			s := film.hls(t, fmp4)
			for path := range maps.Clone(s) {
				s[path] = []byte(encrypt(s[path], keyA, 1))
			}
			return s.with("/k", keyA).with("/v.m3u8", playlist(`#EXT-X-KEY:METHOD=AES-128,URI="k",IV=0x01`,
				`#EXT-X-MAP:URI="init.mp4"`, "v0.m4s", "v1.m4s", "v2.m4s")), once
		},
		"fMP4 whose header changes": func(t *testing.T) (site, [][]string) {
			large := newFootage(t, mediatest.Spec{Seed: 3, Width: 320, Height: 180, Sound: true})
			return film.hls(t, fmp4).under("/large", large.hls(t, fmp4)).with("/v.m3u8", playlist(
				`#EXT-X-MAP:URI="init.mp4"`, "v0.m4s", "v1.m4s", `#EXT-X-MAP:URI="large/init.mp4"`, "large/v0.m4s",
			)), [][]string{film.frames[:40], large.frames}
		},
		"separate audio": func(t *testing.T) (site, [][]string) { return apart(film.hls(t, "-an"), film.hls(t, "-vn")), once },
		"separate audio as bare AAC": func(t *testing.T) (site, [][]string) {
			sound := film.pack(t, "-vn -f segment -segment_time 2 -segment_format_options write_id3v2=1 -segment_list DIR/v.m3u8 DIR/%d.aac")
			return apart(film.hls(t, "-an "+fmp4), sound), once
		},
		"separate audio, both restarting": func(t *testing.T) (site, [][]string) {
			return apart(twice(film.hls(t, "-an "+fmp4)), twice(film.hls(t, "-vn "+fmp4))), again
		},
		"separate audio that does not restart with the picture": func(t *testing.T) (site, [][]string) {
			long := footage{path: mediatest.Clip(t, mediatest.Spec{Seconds: 12, FPS: 1, Sound: true})}
			return apart(twice(film.hls(t, "-an")), long.hls(t, "-vn")), again
		},
		"timestamps restart": func(*testing.T) (site, [][]string) { return twice(both), again },
		"timestamps restart unannounced": func(*testing.T) (site, [][]string) {
			return both.with("/v.m3u8", playlist("v0.ts", "v1.ts", "other/v0.ts")), [][]string{film.frames[:40], other.frames[:20]}
		},
		"timestamps leap where the list skips": func(*testing.T) (site, [][]string) {
			return both.with("/v.m3u8", playlist("v0.ts", "v2.ts")), [][]string{film.frames[:20], film.frames[40:]}
		},
		"fMP4 whose timestamps leap, then restart, unannounced": func(t *testing.T) (site, [][]string) {
			return film.hls(t, fmp4).with("/v.m3u8", playlist(`#EXT-X-MAP:URI="init.mp4"`, "v0.m4s", "v2.m4s", "v0.m4s")),
				[][]string{film.frames[:20], film.frames[40:], film.frames[:20]}
		},
		"a needless discontinuity between key frames": func(t *testing.T) (site, [][]string) {
			s := film.hls(t, "-hls_time 3 -hls_flags split_by_time")
			return s.with("/v.m3u8", "#EXTINF:3.0,", "v0.ts", "#EXT-X-DISCONTINUITY", "#EXTINF:3.0,", "v1.ts", "#EXT-X-ENDLIST"), once
		},
		"timestamps wrap round": func(t *testing.T) (site, [][]string) { return film.hls(t, "-output_ts_offset 95439"), once },
		"an advertisement of another size and sample rate": func(t *testing.T) (site, [][]string) {
			return withAd(t, mediatest.Spec{Seed: 4, Width: 320, Height: 240, Sound: true, Args: []string{"-ar", "44100", "-ac", "2", "-bf", "2"}})
		},
		"a silent advertisement": func(t *testing.T) (site, [][]string) { return withAd(t, mediatest.Spec{Seed: 5}) },
		"whole MP4 files as segments": func(t *testing.T) (site, [][]string) {
			return film.pack(t, "DIR/a.mp4").with("/v.m3u8", "#EXT-X-TARGETDURATION:6", "#EXTINF:-1,", "a.mp4", "#EXTINF:6,", "a.mp4", "#EXT-X-ENDLIST"), again
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, want := build(t)
			newRig(t, s.serve).plays("/v.m3u8", want...)
		})
	}

	t.Run("with sound that starts later kept in step", func(t *testing.T) {
		t.Parallel()
		g := newRig(t, apart(film.hls(t, "-an -output_ts_offset 5"), film.hls(t, "-vn -output_ts_offset 6")).serve)
		file, err := g.fetch("/v.m3u8")
		require.NoError(t, err)
		c := &clip{path: file.Path, format: "mov"}
		require.NoError(t, (&assembly{media: g.media}).probe(t.Context(), c))
		assert.InDelta(t, 1, c.sound.Start-c.picture.Start, 0.15)
	})
	t.Run("unless a plain M3U lists separate videos", func(t *testing.T) {
		t.Parallel()
		whole := film.pack(t, "DIR/a.mp4 -c copy DIR/b.ts")
		whole["/get"] = whole["/a.mp4"]
		for _, entry := range []string{"a.mp4", "b.ts", "get"} {
			list := whole.with("/v.m3u8", "\ufeff#EXTM3U", "#EXTINF:6,One", entry+"?1", "#EXTINF:6,Two", entry+"?2", entry+"?3", "#EXT-X-ENDLIST")
			newRig(t, list.serve).fails("/v.m3u8", fault.Unsupported, "3 separate videos")
		}
		newRig(t, whole.with("/v.m3u8", "#EXTM3U", "#EXTINF:-1,One", "a.mp4").serve).plays("/v.m3u8", film.frames)
	})
	t.Run("unless it is only sound", func(t *testing.T) {
		t.Parallel()
		newRig(t, film.hls(t, "-vn").serve).fails("/v.m3u8", fault.NotAVideo, "no picture")
	})
	t.Run("unless a fragment is cut, missing or out of place", func(t *testing.T) {
		t.Parallel()
		s := film.hls(t, fmp4)
		v0, v1 := string(s["/v0.m4s"]), string(s["/v1.m4s"])
		newRig(t, s.with("/v1.m4s", v1[:len(v1)-1]).serve).fails("/v.m3u8", fault.Incomplete, "segment 2 of 3", "cut short")
		newRig(t, s.with("/v1.m4s", v0).serve).fails("/v.m3u8", fault.Incomplete, "segment 2 of 3", "another part")
		s = s.with("/v.m3u8", `#EXT-X-MAP:URI="init.mp4"`, "#EXTINF:4.0,", "v0.m4s", "#EXTINF:2.0,", "v2.m4s", "#EXT-X-ENDLIST")
		newRig(t, s.serve).fails("/v.m3u8", fault.Incomplete, "segment 1 of 2", "lacks its last 2.0 s")
	})
}
