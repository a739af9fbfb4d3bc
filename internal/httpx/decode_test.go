package httpx

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compress(format string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch format {
	case "gzip":
		w, _ = gzip.NewWriterLevel(&out, gzip.BestSpeed)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "flate":
		w, _ = flate.NewWriter(&out, flate.BestSpeed)
	case "br":
		w = brotli.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	}
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func decode(coding string, body []byte, into io.Writer) error {
	resp := &http.Response{Header: http.Header{"Content-Encoding": {coding}}, Body: io.NopCloser(bytes.NewReader(body))}
	err := Decode(resp)
	defer resp.Body.Close()
	if err == nil {
		_, err = io.Copy(into, resp.Body)
	}
	return err
}

func TestDecode(t *testing.T) {
	t.Parallel()
	data := make([]byte, 200_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[50_000:])
	for name, tc := range map[string]struct {
		coding string
		body   []byte
	}{
		"gzip":           {"GZIP", compress("gzip", data)},
		"gzip, padded":   {"x-gzip", slices.Concat(compress("gzip", data), []byte("\r\n"))},
		"gzip, in parts": {"gzip", slices.Concat(compress("gzip", data[:9]), compress("gzip", data[9:]))},
		"zlib":           {"deflate", compress("zlib", data)},
		"bare deflate":   {"deflate", compress("flate", data)},
		"brotli":         {"br", compress("br", data)},
		"zstd":           {"zstd", compress("zstd", data)},
		"stacked":        {"gzip, identity, br", compress("br", compress("gzip", data))},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var out bytes.Buffer
			require.NoError(t, decode(tc.coding, tc.body, &out))
			assert.True(t, bytes.Equal(data, out.Bytes()))
			for n := 1000; n < len(tc.body)-2; n += 9973 {
				require.Error(t, decode(tc.coding, tc.body[:n], io.Discard), "cut after %d bytes", n)
			}
		})
	}
}

func TestDecodePassesOnWhatIsNotCompressed(t *testing.T) {
	t.Parallel()
	for _, coding := range []string{"", "none", "gzip", "zstd"} {
		for _, body := range []string{"", "a", "plain text"} {
			var out bytes.Buffer
			require.NoError(t, decode(coding, []byte(body), &out))
			assert.Equal(t, body, out.String())
		}
	}
}

func TestDecodeLimits(t *testing.T) {
	t.Parallel()
	bomb := bytes.Repeat(compress("gzip", make([]byte, 1<<20)), 1000)
	require.ErrorIs(t, decode("gzip", bomb, io.Discard), ErrBomb)
	require.ErrorIs(t, decode("gzip,gzip,gzip,gzip,gzip", nil, io.Discard), ErrBomb)
}
