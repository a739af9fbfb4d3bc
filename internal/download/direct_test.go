package download

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
)

const (
	fileSize = 300_000
	cutAt    = fileSize * 3 / 10
)

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, _ = z.Write(data)
	_ = z.Close()
	return out.Bytes()
}

func TestSmallFileCostsOneRequest(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	for name, h := range map[string]handler{
		"with a length": func(w http.ResponseWriter, r *http.Request, _ int) { serve(w, r, data) },
		"chunked":       func(w http.ResponseWriter, _ *http.Request, _ int) { chunked(w, data) },
		"typed as HTML": func(w http.ResponseWriter, r *http.Request, _ int) {
			w.Header().Set("Content-Type", "text/html")
			serve(w, r, data)
		},
		"206 unasked": func(w http.ResponseWriter, _ *http.Request, _ int) { claim(w, 0, len(data), data) },
		"gzip although identity was asked for": func(w http.ResponseWriter, r *http.Request, _ int) {
			assert.Equal(t, "identity", r.Header.Get("Accept-Encoding"))
			w.Header().Set("Content-Encoding", "gzip")
			chunked(w, gzipped(data))
		},
		"labelled with a coding that is none": func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("Content-Encoding", "UTF-8")
			chunked(w, data)
		},
		"gzip with a length": func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Length", strconv.Itoa(len(gzipped(data))))
			_, _ = w.Write(gzipped(data))
		},
		"gzip with no label": func(w http.ResponseWriter, r *http.Request, _ int) { serve(w, r, gzipped(data)) },
		"labelled gzip and plain": func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("Content-Encoding", "gzip")
			chunked(w, data)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, h)
			g.gets("/v.mp4", data)
			assert.Len(t, g.seen("/v.mp4"), 1)
		})
	}
}

// Each server drops the first connection, and then answers Range as named.
func TestResumedAnswerIsNeverSpliced(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	for name, answer := range map[string]func(w http.ResponseWriter, r *http.Request, from int){
		"200 with the whole file": func(w http.ResponseWriter, r *http.Request, _ int) { r.Header.Del("Range"); serve(w, r, data) },
		"200 with only the range": func(w http.ResponseWriter, _ *http.Request, from int) { chunked(w, data[from:]) },
		"200 with the range's length and the file's start": func(w http.ResponseWriter, r *http.Request, from int) {
			r.Header.Del("Range")
			serve(w, r, data[:fileSize-from])
		},
		"206 from the start": func(w http.ResponseWriter, _ *http.Request, _ int) { claim(w, 0, fileSize, data) },
		"206 from earlier":   func(w http.ResponseWriter, _ *http.Request, from int) { claim(w, from-999, fileSize, data[from-999:]) },
		"206 from later": func(w http.ResponseWriter, _ *http.Request, from int) {
			claim(w, from+9999, fileSize, data[from+9999:])
		},
		"206 that lies about from": func(w http.ResponseWriter, _ *http.Request, from int) { claim(w, from, fileSize, data[:fileSize-from]) },
		"206 off by one": func(w http.ResponseWriter, _ *http.Request, from int) {
			claim(w, from, fileSize, data[from-1:fileSize-1])
		},
		"206 with another total": func(w http.ResponseWriter, _ *http.Request, from int) {
			claim(w, from, fileSize-9, data[from:fileSize-9])
		},
		"206 with no Content-Range": func(w http.ResponseWriter, _ *http.Request, from int) {
			w.WriteHeader(http.StatusPartialContent)
			_, _ = w.Write(data[from:])
		},
		"206 that is compressed": func(w http.ResponseWriter, _ *http.Request, from int) {
			w.Header().Set("Content-Encoding", "gzip")
			claim(w, from, fileSize, gzipped(data[from:])[:fileSize-from])
		},
		"206 with more than it says": func(w http.ResponseWriter, _ *http.Request, from int) {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", from, fileSize-1, fileSize))
			w.WriteHeader(http.StatusPartialContent)
			chunked(w, slices.Concat(data[from:], []byte("trailing")))
		},
		"416": func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.WriteHeader(http.StatusRequestedRangeNotSatisfiable)
		},
		"403":       func(w http.ResponseWriter, _ *http.Request, _ int) { w.WriteHeader(http.StatusForbidden) },
		"500":       func(w http.ResponseWriter, _ *http.Request, _ int) { w.WriteHeader(http.StatusInternalServerError) },
		"HTML page": func(w http.ResponseWriter, _ *http.Request, _ int) { _, _ = io.WriteString(w, "<html>No.</html>") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
				switch {
				case nth == 1:
					cut(w, data, cutAt)
				case rangeStart(r) > 0:
					answer(w, r, rangeStart(r))
				default:
					serve(w, r, data)
				}
			}).gets("/v.mp4", data)
		})
	}
}

func TestFileChangesBetweenAttempts(t *testing.T) {
	t.Parallel()
	before := noise(1, fileSize)
	retouched := slices.Clone(before) // only a validator can tell this one apart
	retouched[100]++
	for name, tc := range map[string]struct {
		header, old, new string
		after            []byte
	}{
		"ETag":          {"ETag", `"a"`, `"b"`, retouched},
		"weak ETag":     {"ETag", `W/"a"`, `W/"b"`, retouched},
		"unquoted ETag": {"ETag", "a\xff", "a\xfe", retouched},
		"Last-Modified": {"Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT", retouched},
		"size alone":    {"X-None", "", "", append(slices.Clone(retouched), 0)},
		"content alone": {"X-None", "", "", noise(2, fileSize)},
		"same ETag":     {"ETag", `"a"`, `"a"`, noise(2, fileSize)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
				if nth == 1 {
					w.Header().Set(tc.header, tc.old)
					cut(w, before, cutAt)
				}
				w.Header().Set(tc.header, tc.new)
				r.Header.Del("If-Range")
				serve(w, r, tc.after)
			}).gets("/v.mp4", tc.after)
		})
	}
}

func TestResumesFromTheBytesOnDisk(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	for name, first := range map[string]func(w http.ResponseWriter, r *http.Request){
		"connection closes": func(w http.ResponseWriter, _ *http.Request) { cut(w, data, cutAt) },
		"chunks stop":       func(w http.ResponseWriter, _ *http.Request) { chunked(w, data[:cutAt]); drop(w) },
		"no length":         func(w http.ResponseWriter, _ *http.Request) { unsized(w, data[:cutAt]) },
		"capped 206":        func(w http.ResponseWriter, _ *http.Request) { claim(w, 0, fileSize, data[:cutAt]) },
		"goes silent": func(w http.ResponseWriter, r *http.Request) {
			chunked(w, data[:cutAt])
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		},
	} {
		for _, tag := range []string{"", `"strong"`, `W/"weak"`} {
			t.Run(name+" "+tag, func(t *testing.T) {
				t.Parallel()
				g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
					if w.Header().Set("ETag", tag); nth == 1 {
						first(w, r)
					} else {
						serve(w, r, data)
					}
				})
				if name == "goes silent" {
					g.use(httpx.Options{AllowPrivate: true, StallTimeout: 2 * time.Second})
				}
				g.gets("/v.mp4", data)
				for _, r := range g.seen("/v.mp4")[1:] {
					assert.GreaterOrEqual(t, rangeStart(r), cutAt-overlap)
				}
			})
		}
	}
}

func TestProgressDoesNotUseUpAttempts(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) { serve(&rationed{w, 12_000}, r, data) })
	g.gets("/v.mp4", data)
	assert.Greater(t, len(g.seen("/v.mp4")), 25)
}

func TestFileThatEndsEarly(t *testing.T) {
	t.Parallel()
	video := boxed(1, fileSize)
	packets := bytes.Repeat(append([]byte{0x47, 0x1f, 0xff, 0x10}, make([]byte, 184)...), 100)
	for name, h := range map[string]handler{
		"truncated on the server": func(w http.ResponseWriter, r *http.Request, _ int) { serve(w, r, video[:cutAt]) },
		"always cut, no ranges":   func(w http.ResponseWriter, _ *http.Request, _ int) { cut(w, video, cutAt) },
		"always short, no length": func(w http.ResponseWriter, _ *http.Request, _ int) { unsized(w, video[:cutAt]) },
		"always short, chunked":   func(w http.ResponseWriter, _ *http.Request, _ int) { chunked(w, video[:cutAt]) },
		"half a packet, chunked":  func(w http.ResponseWriter, _ *http.Request, _ int) { chunked(w, packets[:10_000]) },
		"only the tail":           func(w http.ResponseWriter, _ *http.Request, _ int) { claim(w, cutAt, fileSize, video[cutAt:]) },
		"grows for ever":          func(w http.ResponseWriter, r *http.Request, nth int) { serve(w, r, video[:cutAt+nth]) },
		"gzip cut short": func(w http.ResponseWriter, _ *http.Request, _ int) {
			w.Header().Set("Content-Encoding", "gzip")
			chunked(w, gzipped(noise(1, fileSize))[:cutAt])
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, h)
			g.fails("/v.mp4", fault.Incomplete, "/v.mp4")
			assert.LessOrEqual(t, len(g.seen("/v.mp4")), 12)
		})
	}
}

func TestDoubtfulEndIsSettled(t *testing.T) {
	t.Parallel()
	video, shapeless := boxed(1, fileSize), noise(1, fileSize)
	for name, tc := range map[string]struct {
		want     []byte
		requests int
		h        handler
	}{
		"whole MP4 with no length": {video, 1, func(w http.ResponseWriter, _ *http.Request, _ int) { unsized(w, video) }},
		"MP4 with bytes appended": {slices.Concat(video, shapeless), 1, func(w http.ResponseWriter, r *http.Request, _ int) {
			serve(w, r, slices.Concat(video, shapeless))
		}},
		"no length and no ranges, twice the same": {shapeless, 2, func(w http.ResponseWriter, _ *http.Request, _ int) { unsized(w, shapeless) }},
		"a cache had only a part": {video, 2, func(w http.ResponseWriter, r *http.Request, nth int) {
			serve(w, r, video[:min(fileSize, cutAt+(nth-1)*fileSize)])
		}},
		"a proxy ended the chunks early": {video, 2, func(w http.ResponseWriter, _ *http.Request, nth int) {
			chunked(w, video[:min(fileSize, cutAt+(nth-1)*fileSize)])
		}},
		"the checksum catches a flipped bit": {shapeless, 2, func(w http.ResponseWriter, r *http.Request, nth int) {
			sum, sent := md5.Sum(shapeless), slices.Clone(shapeless)
			sent[5000] ^= byte(nth % 2)
			w.Header().Set("Content-MD5", base64.StdEncoding.EncodeToString(sum[:]))
			serve(w, r, sent)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, tc.h)
			g.gets("/v.mp4", tc.want)
			assert.Len(t, g.seen("/v.mp4"), tc.requests)
		})
	}
}

// Whatever a server does, a file that is returned is the source.
func TestRandomFaultsNeverGiveABrokenFile(t *testing.T) {
	t.Parallel()
	data := boxed(1, fileSize)
	var whole int
	const seeds = 150
	for seed := range uint64(seeds) {
		g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
			rng := rand.New(rand.NewPCG(seed, uint64(nth)))
			from, n := rangeStart(r), rng.IntN(fileSize)
			switch rng.IntN(10) {
			case 0:
				cut(w, data, n)
			case 1:
				unsized(w, data[:n])
			case 2:
				chunked(w, data[:max(n, from)])
			case 3:
				claim(w, n, fileSize, data[n:])
			case 4:
				claim(w, from, fileSize, data[:fileSize-from])
			case 5:
				w.WriteHeader([]int{http.StatusBadGateway, http.StatusServiceUnavailable}[n%2])
			case 6:
				claim(w, from, fileSize, data[from:min(fileSize, from+1+n/8)])
			default:
				serve(&rationed{w, n / 2}, r, data)
			}
		})
		file, err := g.fetch("/v.mp4")
		if err == nil {
			whole++
			requireFile(t, data, file)
		} else {
			require.NotEmpty(t, reasonOf(err), "seed %d: %v", seed, err)
		}
	}
	assert.Greater(t, whole, seeds*3/4)
}

func TestFreshLinkResumesAnExpiredOne(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	for name, expired := range map[string]func(w http.ResponseWriter){
		"403":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"410":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusGone) },
		"404":  func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"page": func(w http.ResponseWriter) { _, _ = io.WriteString(w, "<title>Too late</title>") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, func(w http.ResponseWriter, r *http.Request, nth int) {
				switch {
				case r.URL.Path == "/fresh":
					serve(w, r, data)
				case nth == 1:
					cut(w, data, cutAt)
				default:
					expired(w)
				}
			})
			_, err := g.fetch("/old?token=secret")
			requireFault(t, err, fault.LinkExpired)
			assert.NotContains(t, err.Error(), "secret")

			g.gets("/fresh", data)
			require.Len(t, g.seen("/fresh"), 1)
			assert.Equal(t, cutAt-overlap, rangeStart(g.seen("/fresh")[0]))
		})
	}
}

func TestDamagedPartialFileIsNotResumed(t *testing.T) {
	t.Parallel()
	data := noise(1, fileSize)
	for name, damage := range map[string]func(path string) error{
		"lost its first page": func(path string) error {
			return os.WriteFile(path, slices.Concat(make([]byte, 4096), data[4096:cutAt]), 0o600)
		},
		"lost its tail":   func(path string) error { return os.Truncate(path, 100) },
		"lost its record": func(path string) error { return os.Truncate(path+".json", 9) },
		"is gone":         os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := newRig(t, func(w http.ResponseWriter, r *http.Request, _ int) {
				if r.URL.Path == "/old" {
					cut(w, data, cutAt)
				}
				serve(w, r, data)
			})
			g.fails("/old", fault.Incomplete)
			require.NoError(t, damage(g.path("key")+"/partial"))
			g.gets("/fresh", data)
		})
	}
}
