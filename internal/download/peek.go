package download

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// briefPatience is three attempts, for callers that can do without the answer.
const briefPatience = 3 * costFailure

// Peeked is what a link leads to.
type Peeked struct {
	Kind Kind
	// Size is zero for a stream, and when the server does not say.
	Size int64
}

// Peek checks that a link answers with what may be video, without downloading
// it. For a stream it goes as far as the first segment. It fails as Fetch does.
func Peek(ctx context.Context, client *httpx.Client, rawURL string, header http.Header) (Peeked, error) {
	j, err := newJob(client, Request{URL: rawURL, Header: header})
	if err != nil {
		return Peeked{}, err
	}
	j.patience = briefPatience
	var (
		doc  *document
		size int64
	)
	err = j.visit(ctx, j.origin, func(a *answer) (err error) {
		_, size = a.bounds()
		doc, err = j.identify(a)
		return err
	})
	if err != nil {
		return Peeked{}, err
	}
	if doc == nil {
		return Peeked{Kind: KindFile, Size: max(size, 0)}, nil
	}
	periods, err := j.plan(ctx, doc)
	if err != nil {
		return Peeked{}, err
	}
	first := periods[0].picture
	if err := j.visit(ctx, first.from.to(first.Segments[0].URL), func(*answer) error { return nil }); err != nil {
		return Peeked{}, about("its first segment", err)
	}
	return Peeked{Kind: doc.kind}, nil
}

// Small fetches a resource of at most limit bytes into memory. The URL may be a
// data: URL. It fails as Fetch does.
func Small(ctx context.Context, client *httpx.Client, rawURL string, header http.Header, limit int64) ([]byte, error) {
	if inline, ok := strings.CutPrefix(rawURL, "data:"); ok {
		data, err := inlineData(inline)
		if int64(len(data)) > limit {
			return nil, errOverLimit(&link{url: &url.URL{Scheme: "data"}}, limit)
		}
		return data, err
	}
	j, err := newJob(client, Request{URL: rawURL, Header: header})
	if err != nil {
		return nil, err
	}
	j.patience = briefPatience
	doc, err := j.load(ctx, j.origin, limit)
	if err != nil {
		return nil, err
	}
	return doc.data, nil
}
