package archive

import (
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/secret"
)

// maxMaskedBytes is the longest text that is searched for secrets.
const maxMaskedBytes = 64 << 20

var textType = regexp.MustCompile(`^text/|json|xml|javascript|mpegurl|urlencoded|^$`)

// masked returns an exchange and its payload without the crawler's secrets.
func (x *exchange) masked(mask *secret.Mask, payload *spool) (*exchange, *spool) {
	if mask.Empty() {
		return x, payload
	}
	masked := *x
	masked.url = mask.Content(x.url)
	masked.target = mask.Content(x.target)
	masked.req = x.req.Clone(x.req.Context())
	masked.req.Host = mask.Content(x.host())
	masked.req.Header = maskedHeader(x.req.Header, mask.Message)
	masked.header = maskedHeader(x.header, mask.Content)
	if body := mask.Message(string(x.reqBody)); body != string(x.reqBody) {
		// As for a body that is cut short, its digest stands in for it in a replay.
		masked.reqBody, masked.reqCut = []byte(body), true
	}

	// A site may repeat the request's key, as in a link to the next page.
	text, isText := x.text(payload)
	if hidden := mask.Content(text); isText && hidden != text {
		masked.header.Del("Content-Encoding")
		payload = memorySpool([]byte(hidden))
	}
	return &masked, payload
}

func maskedHeader(header http.Header, hide func(string) string) http.Header {
	header = header.Clone()
	for _, values := range header {
		for i, value := range values {
			values[i] = hide(value)
		}
	}
	return header
}

// text returns a payload that is text, decompressed, as far as it can be read.
func (x *exchange) text(payload *spool) (string, bool) {
	if x.media || !textType.MatchString(mediaType(x.header.Get("Content-Type"))) {
		return "", false
	}
	resp := &http.Response{Header: x.header.Clone(), Body: io.NopCloser(payload.reader())}
	defer func() { _ = resp.Body.Close() }()
	if httpx.Decode(resp) != nil {
		return "", false
	}
	var text strings.Builder
	n, _ := io.Copy(&text, io.LimitReader(resp.Body, maxMaskedBytes+1)) // a payload may have broken off
	return text.String(), n <= maxMaskedBytes
}

// maskedCaptures returns the captures whose URL, had it not been masked, could
// be this one. The caller holds the lock.
func (r *Reader) maskedCaptures(url string) []Entry {
	var found []*Entry
	for _, e := range r.masked {
		if secret.Matches(e.URL, url) {
			found = append(found, e)
		}
	}
	return inOrder(found)
}
