package spider

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider/internal/journal"
)

func FuzzRequestRecord(f *testing.F) {
	f.Add("http://a.test/x", "http://a.test/", "", []byte("\x02\x02\x01a"))
	f.Fuzz(func(t *testing.T, url, via, text string, body []byte) {
		_ = NewQueue().replay(1, body) // Any bytes may be refused; none may panic.

		want := Request{
			URL: url, Key: url + text, Via: via, Hops: text, Depth: len(body), Body: append([]byte(nil), body...),
			Header: http.Header{text: {url, ""}}, Meta: map[string]string{via: text},
		}
		var w journal.Writer
		writeRequest(&w, &want, 7)
		r := &journal.Reader{Rest: w}
		require.Equal(t, []int64{requestRecord, 7}, []int64{r.Int(), r.Int()})
		require.Equal(t, want, readRequest(r, source{via: via}))
		require.NoError(t, r.Err)
	})
}
