package protocol

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/fault"
)

func answerOf(t *testing.T, line string) Answer {
	t.Helper()
	answers, err := ReadAnswers([]byte(line))
	require.NoError(t, err)
	return answers[0]
}

func verbatim(text string) string { return text }

func describeFailure(err error) string {
	if again, ok := errors.AsType[*Again](err); ok {
		return fmt.Sprintf("again in %s, then %s", again.After, describeFailure(again.Err))
	}
	if halt, ok := errors.AsType[*Halt](err); ok {
		return "run " + string(halt.Reason)
	}
	f, _ := fault.As(err)
	return "item " + string(f.Reason)
}

func TestWhatFollowsAScriptsError(t *testing.T) {
	t.Parallel()
	resolve, err := Resolve(Candidate{})
	require.NoError(t, err)
	for fields, want := range map[string]string{
		`"scope": "item", "code": "not_found", "retryable": true`:                "item not_found",
		`"scope": "item", "code": "parse_failed"`:                                "item source_error",
		`"scope": "item", "code": "source_unavailable", "retryable": true`:       "again in 0s, then item source_error",
		`"scope": "item", "code": "auth_required", "retryable": true`:            "run sign_in_needed",
		`"scope": "source", "code": "parse_failed", "retryable": false`:          "run source_error",
		`"scope": "source", "code": "source_unavailable", "retryable": true`:     "again in 0s, then run source_error",
		`"scope": "item", "code": "rate_limited", "retry_after_seconds": 1.5`:    "again in 1.5s, then run rate_limited",
		`"scope": "source", "code": "rate_limited", "retry_after_seconds": 1e99`: "again in 2h0m0s, then run rate_limited",
	} {
		assert.Equal(t, want, describeFailure(answerOf(t, "{"+fields+"}").Failure(resolve, verbatim)), fields)
	}
	assert.Equal(t, "run not_found", describeFailure(answerOf(t, `{"scope": "item", "code": "not_found"}`).Failure(Discover(""), verbatim)))
}

func TestAWrongCandidateFailsAlone(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("é", 256)
	page, _, _, err := answerOf(t, `{"items": [
		{"discovery_key": "`+longest+`", "source_id": 7, "locator": {"a": "`+strings.Repeat("x", 16<<10-8)+`"}},
		{"discovery_key": "`+longest+`x"}, {"discovery_key": "a\tb"}, {"source_id": "a"}, 3,
		{"discovery_key": "a", "locator": {"a": "`+strings.Repeat("x", 16<<10)+`"}}]}`).Page()
	require.NoError(t, err)
	require.Len(t, page.Candidates, 6)
	assert.Equal(t, "7", page.Candidates[0].SourceID)
	for i, c := range page.Candidates {
		_, err := Resolve(c)
		assert.Equal(t, i > 0, fault.Is(err, fault.InvalidItem), "candidate %d", i)
	}
}

func TestAnItemMustBeItsCandidatesAndHaveALink(t *testing.T) {
	t.Parallel()
	for fields, want := range map[string]string{
		`"discovery_key": "other", "media": {"url": "https://a.test/v"}`:               `discovery_key is "other"`,
		`"discovery_key": "k", "media": {"type": "file", "local_file": "/etc/passwd"}`: "media has no url",
	} {
		item, _, err := answerOf(t, `{"source_id": "1", "title": "T", `+fields+`}`).Item(Candidate{Key: "k"})
		require.ErrorContains(t, err, want)
		assert.Empty(t, item.MediaLocalFile)
	}
}

func TestFeeds(t *testing.T) {
	t.Parallel()
	inspect := func(version, feeds string) (Manifest, error) {
		return Inspect(fmt.Appendf(nil, "CRAWLER_NAME = 'A'\nCRAWLER_FEEDS = %s\nCRAWLER_PROTOCOL = %q\n", feeds, version))
	}
	m, err := inspect(V3, "'''[\n{\"id\": \"new\", \"label\": \"最新\"},\n{\"id\": \"hot\"}]'''")
	require.NoError(t, err)
	assert.Equal(t, Feeds{{"new", "最新", true}, {"hot", "hot", false}}, m.Feeds)
	_, err = m.Feeds.Choose("top")
	require.ErrorContains(t, err, "its feeds are new, hot")
	none, err := Feeds(nil).Choose("")
	require.NoError(t, err)
	assert.Equal(t, "default", none)

	for feeds, want := range map[string]string{
		`[{"id": "a"}]`: "one plain string literal", `'{"id": "a"}'`: "must hold JSON",
		`'[{"label": "A"}]'`: "id of feed 1", `'[{"id": "a"}, {"id": "a"}]'`: "twice",
	} {
		_, err := inspect(V3, feeds)
		require.ErrorContains(t, err, want)
		_, err = inspect(V2, feeds)
		require.NoError(t, err)
	}
}

// stubbornListing has one candidate on every page, and never resolves it.
type stubbornListing struct {
	Listing
	again *Again
}

func (stubbornListing) Next(context.Context) (Page, error) {
	return Page{Candidates: []Candidate{{Key: "a"}}}, nil
}

func (l stubbornListing) Resolve(context.Context, Candidate) (Item, error) { return Item{}, l.again }

func TestAReaderComesToAnEnd(t *testing.T) {
	t.Parallel()
	var waits []time.Duration
	again := &Again{Err: fault.New(fault.SourceError, "down")}
	r := NewListingReader(stubbornListing{again: again}, func(string) {}, func(_ context.Context, d time.Duration, _ string) error {
		waits = append(waits, d)
		return nil
	})
	listed := 0
	for last := false; !last; {
		page, err := r.Next(t.Context())
		require.NoError(t, err)
		listed, last = listed+len(page.Candidates), page.Last
	}
	assert.Equal(t, 1, listed)

	for _, again.After = range []time.Duration{0, 2 * time.Hour} {
		_, err := r.Resolve(t.Context(), Candidate{Key: "a"})
		assert.Equal(t, again.Err, err)
	}
	assert.Equal(t, []time.Duration{time.Second, 2 * time.Second, 4 * time.Second}, waits)
}

var answerSeeds = []string{
	`{"type": "page", "request_id": "1", "items": [{"discovery_key": "k", "source_id": "\ud83d", "locator": {"a": NaN}}], "next_cursor": "2"}`,
	`{"type": "item", "discovery_key": "k", "source_id": "1", "title": "T", "media": {"type": "url", "url": "https://a.test/v"}}`,
	`{"type": "error", "scope": "item", "code": "rate_limited", "message": "slow\u0000", "retry_after_seconds": 12}`,
}

// checkAnswers holds that whatever is read can be stored, and sent back as one line.
func checkAnswers(t *testing.T, line []byte) {
	storable := func(text string) {
		require.True(t, utf8.ValidString(text) && !strings.Contains(text, "\x00"), "%q from %q", text, line)
	}
	answers, _ := ReadAnswers(line)
	for _, answer := range answers {
		page, _, _, _ := answer.Page()
		for _, c := range page.Candidates {
			require.NotEmpty(t, c.Key)
			storable(c.ID() + c.Title)
			if command, err := Resolve(c); err == nil {
				sent, err := command.Line("1", time.Time{})
				require.NoError(t, err)
				require.Equal(t, 1, strings.Count(string(sent), "\n"))
			}
		}
		item, _, err := answer.Item(Candidate{Key: "k"})
		storable(item.SourceID + item.Title)
		require.True(t, err != nil || item.MediaURL != "")
		storable(answer.Failure(Discover(""), verbatim).Error())
	}
}

func TestDamagedAnswersAreReadSafely(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		line := []byte(answerSeeds[random.IntN(len(answerSeeds))])
		line[random.IntN(len(line))] = byte(random.IntN(256))
		checkAnswers(t, line)
	}
}

func FuzzReadAnswers(f *testing.F) {
	for _, seed := range answerSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkAnswers)
}
