package api_test

import (
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/runs"
	"github.com/reelin-dev/reelin/internal/testenv"
)

// failedRun makes a run of bird-feeder whose script and whose one item failed,
// with words in every message.
func (s server) failedRun(item protocol.Item, words string) string {
	ctx := s.t.Context()
	id := s.Run("bird-feeder", model.CrawlerKindScript, crawler.Settings{})
	_, err := s.Ledger.Fail(ctx, s.Queue(id, item), fault.HTTPError, words)
	require.NoError(s.t, err)
	require.NoError(s.t, s.Ledger.Log(ctx, id, 1, []string{words}))
	require.NoError(s.t, s.Ledger.ReportRound(ctx, runs.RoundReport{RunID: id, Number: 1, Error: words, Progress: model.Progress{Message: words}}))
	require.NoError(s.t, s.Ledger.Finish(ctx, id, model.StopReasonScriptFailed, ""))
	return id
}

func TestTheReadOnlyTokenGetsNothingThatACrawlerWrote(t *testing.T) {
	t.Parallel()
	s := setup(t)
	const stderr = "a password that no mask knows"
	s.register(map[string]any{"source": script + "# " + stderr, "origin": stderr, "secrets": map[string]any{"config": map[string]int{stderr: 1}}})
	s.ask("POST crawlers/bird-feeder/seen", `{"source_ids": ["`+stderr+`"]}`)
	id := s.failedRun(protocol.Item{SourceID: "1", Metadata: protocol.Metadata{Title: "Heron"}}, stderr)
	asReader := func(path string) answer { return s.ask("GET "+path, "", "Authorization", "Bearer read-token") }

	spec, err := openapi3.NewLoader().LoadFromData([]byte(asReader("openapi.json").body))
	require.NoError(t, err)
	for path, item := range spec.Paths.Map() {
		if item.Get != nil && (strings.HasPrefix(path, "/crawlers") || strings.HasPrefix(path, "/runs")) {
			path = strings.NewReplacer("{id}", "bird-feeder", "{run_id}", id, "{", "", "}", "").Replace(path[1:])
			assert.NotContains(t, asReader(path).body, stderr, path)
		}
	}
	for _, path := range []string{"runs/" + id + "/logs", "runs/" + id + "/files", "runs/" + id + "/files/a", "scans/a/files/a", "/temporal/"} {
		assert.Equal(t, 403, asReader(path).status, path)
	}
	assert.Equal(t, "script_failed", asReader("crawlers/bird-feeder").get("last_run.stop_reason"))
	assert.Equal(t, `["1","Heron","failed","http_error"]`, asReader("runs/"+id+"/items").get("items.0.[source_id,title,status,reason]"))
	for _, path := range []string{"crawlers", "runs/" + id, "runs/" + id + "/items", "runs/" + id + "/events", "runs/" + id + "/logs"} {
		assert.Contains(t, s.ask("GET "+path, "").body, stderr, path)
	}
}

func TestConfigKeysAreListedAndChangedOneByOne(t *testing.T) {
	t.Parallel()
	s := setup(t)
	s.register(map[string]any{"source": script})
	change := func(secrets string) answer { return s.ask("PATCH crawlers/bird-feeder", `{"secrets": `+secrets+`}`) }
	change(`{"config": {"z": 12345678901234567890, "a/b": "hush", "m": [1, 2.50]}}`)

	assert.Equal(t, `["z","m","é"]`, change(`{"set_config": {"é": null, "m": {"n": "<1>"}}, "remove_config": ["a/b"]}`).get("config_keys"))
	assert.Equal(t, "secrets.remove_config", change(`{"set_config": {"z": 1}, "remove_config": ["none"]}`).get("field"))
	stored, err := dbgen.New(s.Pool).GetCrawler(t.Context(), "bird-feeder")
	require.NoError(t, err)
	assert.Regexp(t, `^\{"z":12345678901234567890,"m":\{"n":".+"\},"é":null\}$`, string(stored.Secrets.Config))
	assert.Equal(t, "[false,[]]", change(`{"remove_config": ["z", "m", "é"]}`).get("[secrets.config,config_keys]"))
}

func TestANewCrawlerNeverTakesAnothersPlace(t *testing.T) {
	t.Parallel()
	s := setup(t)
	for _, want := range []string{"bird-feeder", "bird-feeder-2", "bird-feeder-3"} {
		added := s.register(map[string]any{"source": script, "new": true, "secrets": map[string]any{"config": map[string]int{want: 1}}})
		assert.Equal(t, want, added.get("id"))
	}
	assert.Equal(t, 409, s.register(map[string]any{"source": script, "new": true, "id": "bird-feeder"}).status)
	assert.Equal(t, `["bird-feeder"]`, s.ask("GET crawlers/bird-feeder", "").get("config_keys"))
}

func TestFailedItemsLoseTheSecretsThatTheirCrawlerGivesUp(t *testing.T) {
	t.Parallel()
	s := setup(t)
	secrets := crawler.Secrets{Cookies: "site.test\tFALSE\t/\tFALSE\t0\tid\tc00k1e4x9z\n"}
	s.register(map[string]any{"source": script, "secrets": secrets})
	withHeader := func(value string) protocol.Item {
		return protocol.Item{SourceID: "1", MediaURL: "http://site.test/1.mp4", Headers: map[string]string{"Cookie": value}}.Masked(secrets.Mask())
	}
	own, granted := s.failedRun(withHeader("id=c00k1e4x9z"), ""), s.failedRun(withHeader("granted=by-the-site"), "")

	s.ask("PATCH crawlers/bird-feeder", `{"secrets": {"cookies": ""}}`)
	assert.NotRegexp(t, "c00k1e4x9z", testenv.Dump(t, s.Pool))
	assert.Contains(t, s.ask("POST runs/"+own+"/retry", "").get("detail"), "no failed item that can be tried again")
	assert.Regexp(t, "by-the-site", testenv.Dump(t, s.Pool), "a retry needs it")

	require.Equal(t, 204, s.ask("DELETE crawlers/bird-feeder", "").status)
	assert.NotRegexp(t, "by-the-site", testenv.Dump(t, s.Pool))
	assert.Contains(t, s.ask("POST runs/"+granted+"/retry", "").get("detail"), "was removed")
}
