package download

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"github.com/reelin-dev/reelin/internal/download/manifest"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/subtitle"
)

// subtitleLoader fetches one subtitle's segments into memory.
type subtitleLoader struct {
	job   *job
	from  *link
	keys  keyring
	bytes atomic.Int64
}

func (l *subtitleLoader) load(ctx context.Context, s manifest.Segment) (data []byte, err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if s.Range.Length > 0 {
		data, err = l.loadRange(ctx, l.from.to(s.URL), s.Range)
	} else {
		var doc *document
		if doc, err = l.job.load(ctx, l.from.to(s.URL), subtitle.MaxBytes); err == nil {
			data = doc.data
		}
	}
	if err == nil {
		err = l.count(data)
	}
	if err != nil || s.Key == nil || bytes.Contains(data[:min(len(data), headBytes)], []byte("WEBVTT")) {
		return data, err
	}
	block, err := l.keys.get(ctx, l.from.to(s.Key.URL))
	if err != nil {
		return nil, about("its key", err)
	}
	return io.ReadAll(decrypted(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), block, s.Key.IV))
}

// count holds what is read to its limit.
func (l *subtitleLoader) count(data []byte) error {
	if l.bytes.Add(int64(len(data))) > maxSubtitleSegmentBytes {
		return errOverLimit(l.from, maxSubtitleSegmentBytes)
	}
	return nil
}

func (l *subtitleLoader) loadRange(ctx context.Context, from *link, wanted manifest.Range) ([]byte, error) {
	if wanted.End() > subtitle.MaxBytes {
		return nil, errOverLimit(from, subtitle.MaxBytes)
	}
	data := make([]byte, wanted.Length)
	return data, l.job.persist(ctx, nil, func() error {
		a, err := l.job.get(ctx, from, http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", wanted.Offset, wanted.End()-1)}})
		if err != nil {
			return err
		}
		defer a.close()
		first, _ := a.bounds()
		if first > wanted.Offset {
			return errUntrusted(from, fmt.Sprintf("the bytes from %d on", first))
		}
		if _, err = io.CopyN(io.Discard, a.body, wanted.Offset-first); err == nil {
			_, err = io.ReadFull(a.body, data)
		}
		if err != nil {
			return passing(fault.New(fault.Incomplete, "%s ends before byte %d", from, wanted.End()))
		}
		return nil
	})
}
