package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
)

func TestANotificationIsAddedTestedAndRemoved(t *testing.T) {
	s := newSite(t)
	messages := make(chan string, 1)
	phone := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- string(body)
	}))
	defer phone.Close()

	b := s.admin()
	b.open("/notifications")
	b.fill("url", "pigeon://loft")
	b.click("#add .primary")
	b.seeProblem("url", "ntfy topic")
	b.fill("url", phone.URL+"/hush")
	b.click("[name=allow_private]")
	b.click("#add .primary")
	b.see("#notifications", "Changes of health")
	b.click("#notifications button")
	b.see("#toast", "test message")
	assert.Contains(t, <-messages, "This is a test")

	for _, path := range []string{"/notifications", "/api/v1/notifications"} {
		_, _, body := s.get(adminToken, path)
		assert.NotContains(t, body, "hush")
		status, _, _ := s.get(readToken, path)
		assert.Equal(t, http.StatusForbidden, status)
	}

	b.click("#notifications .danger")
	b.confirm()
	b.until(`!$("#notifications")`)
}

func TestEveryReaderSeesWhyACrawlerIsBroken(t *testing.T) {
	s := newSite(t)
	_, _, err := s.RegisterCrawler(t.Context(), model.CrawlerInput{Source: new(plainScript), ID: new("cams")})
	require.NoError(t, err)
	runID, err := s.Ledger.Create(t.Context(), runs.Crawl(s.storedCrawler("cams"), model.TriggerManual, model.RunInput{}))
	require.NoError(t, err)
	require.NoError(t, s.Ledger.Finish(t.Context(), runID, model.StopReasonInternalError, "hush"))

	for _, path := range []string{"/crawlers", "/crawlers/cams", "/api/v1/crawlers"} {
		_, _, body := s.get(readToken, path)
		assert.Contains(t, body, "UTC: its last run failed.", path)
		assert.NotContains(t, body, "hush", path)
	}
	_, _, metrics := s.get(readToken, "/metrics")
	assert.Contains(t, metrics, `reelin_crawler_health{crawler="cams",state="broken"} 1`)
	assert.Contains(t, metrics, `reelin_crawler_last_run_items{crawler="cams",status="imported"} 0`)
}
