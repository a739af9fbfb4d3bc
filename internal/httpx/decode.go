package httpx

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// AcceptEncoding lists the codings that Decode undoes.
const AcceptEncoding = "gzip, deflate, br, zstd"

// A body may expand freely up to freeExpansion bytes, and past that to
// maxExpansion times what was received.
const (
	freeExpansion = 64 << 20
	maxExpansion  = 200
	maxCodings    = 4
	maxZstdWindow = 64 << 20
)

// ErrBomb marks a compressed body that expands beyond reason.
var ErrBomb = errors.New("the body expands beyond the decompression limit")

// Codings lists the compressions named in header, in the order they were
// applied. Like a browser it ignores other words, such as "none" or "UTF-8".
func Codings(header http.Header) []string {
	var codings []string
	for word := range strings.SplitSeq(strings.Join(header.Values("Content-Encoding"), ","), ",") {
		switch word = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(word)), "x-"); word {
		case "gzip", "deflate", "br", "zstd":
			codings = append(codings, word)
		}
	}
	return codings
}

// Decode replaces resp.Body with its decompressed form and removes the headers
// that described the compressed one. A body that is labelled gzip or zstd and
// is not passes through. The caller closes resp.Body, also after an error.
func Decode(resp *http.Response) error {
	codings := Codings(resp.Header)
	if len(codings) == 0 {
		return nil
	}
	if len(codings) > maxCodings {
		return fmt.Errorf("%w: it is compressed %d times over", ErrBomb, len(codings))
	}
	body := &decodedBody{wire: countingReader{r: resp.Body}, closers: []io.Closer{resp.Body}}
	body.plain = &body.wire
	resp.Body = body
	for _, coding := range slices.Backward(codings) {
		r, err := decoder(coding, bufio.NewReader(body.plain))
		if err != nil {
			return fmt.Errorf("decode %s body: %w", coding, err)
		}
		body.plain, body.closers = r, append(body.closers, r)
	}
	resp.Header.Del("Content-Encoding")
	resp.Header.Del("Content-Length")
	resp.ContentLength, resp.Uncompressed = -1, true
	return nil
}

func decoder(coding string, r *bufio.Reader) (io.ReadCloser, error) {
	head, err := r.Peek(4)
	if err != nil && err != io.EOF {
		return nil, err
	}
	switch {
	case len(head) == 0:
	case coding == "gzip" && bytes.HasPrefix(head, []byte{0x1f, 0x8b}):
		z, err := gzip.NewReader(r)
		if err != nil {
			return nil, err
		}
		z.Multistream(false)
		return gzipMembers{z, r}, nil
	case coding == "zstd" && (string(head) == "\x28\xb5\x2f\xfd" || string(head[1:]) == "\x2a\x4d\x18"):
		z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, err
		}
		return z.IOReadCloser(), nil
	case coding == "br":
		return io.NopCloser(brotli.NewReader(r)), nil
	case coding == "deflate":
		// The standard says zlib, and many servers send bare deflate.
		if len(head) > 1 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(r)
		}
		return flate.NewReader(r), nil
	}
	return io.NopCloser(r), nil
}

// gzipMembers reads every member of a gzip stream, and ignores the padding
// that some servers put after the last.
type gzipMembers struct {
	*gzip.Reader
	src *bufio.Reader
}

func (g gzipMembers) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if next, err := g.src.Peek(2); string(next) != "\x1f\x8b" {
		if err == nil {
			err = io.EOF
		}
		return n, err
	}
	err = g.Reset(g.src)
	g.Multistream(false)
	return n, err
}

type decodedBody struct {
	wire    countingReader
	plain   io.Reader
	out     int64
	closers []io.Closer
}

func (b *decodedBody) Read(p []byte) (int, error) {
	n, err := b.plain.Read(p)
	if b.out += int64(n); b.out > max(freeExpansion, maxExpansion*b.wire.n) {
		return n, fmt.Errorf("%w of %d times its size", ErrBomb, maxExpansion)
	}
	return n, err
}

func (b *decodedBody) Close() error {
	for _, decoder := range b.closers[1:] {
		_ = decoder.Close() // repeats what Read has already said
	}
	return b.closers[0].Close()
}

type countingReader struct {
	r io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}
