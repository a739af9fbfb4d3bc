package spider_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/spider"
)

func TestASignedInCrawlFollowsNoAction(t *testing.T) {
	t.Parallel()
	const origin = "https://a.test"
	pages := routes{
		"http://a.test/": redirect(http.StatusFound, origin+"/"),
		origin + "/": func(w http.ResponseWriter, _ *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "visit", Value: "1"})
			w.Header().Set("Content-Type", "text/html")
			_, _ = w.Write([]byte(linksTo("/bye", "/logout", "/v/1/delete", "/go", "/v/1") + `<a href=/bye>Sign out</a>`))
		},
		origin + "/go": redirect(http.StatusFound, "/?action=logout"),
		"*":            "",
	}
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	jar.SetCookies(&url.URL{Scheme: "https", Host: "a.test"}, []*http.Cookie{{Name: "session", Value: "1", Secure: true}})
	seeds := []string{"http://a.test/"}

	harmless := []string{origin + "/", origin + "/v/1"}
	assert.ElementsMatch(t, harmless, completed(t, spider.Config{Seeds: seeds, Jar: jar}, pages))
	assert.ElementsMatch(t, harmless, completed(t, spider.Config{Seeds: seeds, Header: http.Header{"Cookie": {"session=1"}}}, pages))
	assert.Len(t, completed(t, spider.Config{Seeds: seeds}, pages), 6, "a visitor has nothing to lose")
	assert.Contains(t, completed(t, spider.Config{Seeds: []string{origin + "/", origin + "/logout"}, Jar: jar}, pages), origin+"/logout", "a seed is meant")
}
