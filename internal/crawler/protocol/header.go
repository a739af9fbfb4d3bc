package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// maxHeaderBytes is the size limit of one set of headers, as printed.
const maxHeaderBytes = 64 << 10

// MediaHeader returns the headers with which to request MediaURL.
func (i Item) MediaHeader() http.Header { return i.header(i.MediaHeaders) }

// ThumbnailHeader returns the headers with which to request ThumbnailURL.
func (i Item) ThumbnailHeader() http.Header { return i.header(i.ThumbnailHeaders) }

func (i Item) header(own map[string]string) http.Header {
	if len(own) == 0 {
		own = i.Headers
	}
	header := make(http.Header, len(own)+1)
	for _, name := range slices.Sorted(maps.Keys(own)) {
		header.Set(name, own[name])
	}
	if header.Get("Referer") == "" && i.DetailURL != "" && !i.NoReferer {
		if page, err := httpx.Resolve("", i.DetailURL); err == nil {
			page.User = nil
			header.Set("Referer", page.String())
		}
	}
	return header
}

// headers reads a set of headers. Its warnings never quote a value.
func (r *itemReader) headers(field string) map[string]string {
	fix := fmt.Sprintf(`Print %q as an object of one-line strings, such as {"Referer": "https://example.org/"}.`, field)
	printed, err := headerValues(r.fields[field])
	if err != nil {
		r.drop(field, err, fix)
	}
	var headers map[string]string
	for _, key := range slices.Sorted(maps.Keys(printed)) {
		name := strings.TrimSpace(key)
		value, err := cleanText(printed[key])
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			r.drop("an entry of "+field, errors.New("has a name that HTTP does not allow"), fix)
		case err != nil:
			r.drop(field+"."+name, err, fix)
		case !httpguts.ValidHeaderFieldValue(value):
			r.drop(field+"."+name, errors.New("holds a line break or a control character"), fix)
		case value != "":
			if headers == nil {
				headers = make(map[string]string, len(printed))
			}
			headers[name] = value
		}
	}
	return headers
}

// headerValues reads an object, a string that holds one, or a list of pairs.
func headerValues(raw json.RawMessage) (map[string]json.RawMessage, error) {
	if len(raw) > maxHeaderBytes {
		return nil, fmt.Errorf("is larger than %d KiB", maxHeaderBytes>>10)
	}
	if s, err := cleanText(raw); err == nil {
		raw = json.RawMessage(s)
	}
	values := map[string]json.RawMessage{}
	if len(raw) == 0 || json.Unmarshal(raw, &values) == nil {
		return values, nil
	}
	var pairs [][]json.RawMessage
	if json.Unmarshal(raw, &pairs) != nil || slices.ContainsFunc(pairs, func(p []json.RawMessage) bool { return len(p) != 2 }) {
		return nil, errors.New("is not an object")
	}
	for _, pair := range pairs {
		name, _ := scalar(pair[0]) // an unreadable name is refused as an empty one
		values[name] = pair[1]
	}
	return values, nil
}
