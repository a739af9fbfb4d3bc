package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

// openV3 starts a script that runs body for each command c but "stop".
func openV3(t *testing.T, body string, adjust func(*Spec)) (protocol.Listing, *recorder) {
	t.Helper()
	spec := newSpec(t, `CRAWLER_PROTOCOL = "crawler.v3"
CRAWLER_FEEDS = '[{"id": "new"}, {"id": "hot", "default": true}]'
log(json.dumps(job))
def say(type, **fields): emit(type=type, request_id=c["request_id"], **fields)
def page(*keys, next=None): say("page", items=[{"discovery_key": k, "locator": {"n": 2**70}} for k in keys], next_cursor=next)
for line in sys.stdin:
    c = json.loads(line)
    log(line.strip())
    if c["type"] == "stop":
        say("stopped")
        break
    `+strings.ReplaceAll(body, "\n", "\n    "))
	if adjust != nil {
		adjust(&spec)
	}
	sink := &recorder{}
	listing, err := Opener(spec)(t.Context(), sink)
	require.NoError(t, err)
	return listing, sink
}

func TestAV3ScriptGetsExactlyTheProtocolsKeys(t *testing.T) {
	t.Parallel()
	listing, sink := openV3(t, `say("heartbeat")
if c["type"] == "discover": page("视频/1", next=None if c["cursor"] else "two")
else: say("item", discovery_key="视频/1", source_id="1", title="T", detail_url="https://a.test/1",
    media={"type": "url", "url": "https://a.test/v", "headers": {"Cookie": "m"}}, thumbnail={"type": "url", "url": "https://a.test/t"})`, nil)
	first, err := listing.Next(t.Context())
	require.NoError(t, err)
	second, err := listing.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []bool{false, true}, []bool{first.Last, second.Last})
	item, err := listing.Resolve(t.Context(), first.Candidates[0])
	require.NoError(t, err)
	assert.EqualValues(t, map[string][]string{"Cookie": {"m"}}, item.MediaHeader())
	assert.Empty(t, item.ThumbnailHeader())
	listing.Close(true)

	var keys []string
	for _, line := range sink.log {
		var sent map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(line), &sent), line)
		keys = append(keys, strings.Join(slices.Sorted(maps.Keys(sent)), " "))
	}
	require.Equal(t, []string{
		"config crawler_id feed_id network protocol task_id work_dir",
		"cursor deadline_at limit request_id type",
		"cursor deadline_at limit request_id type",
		"candidate deadline_at request_id type",
		"deadline_at reason request_id type",
	}, keys)
	for i, want := range []string{`"feed_id": "hot"`, `"cursor":null`, `"cursor":"two"`, `{"n":1180591620717411303424}`, `"source_exhausted"`} {
		assert.Contains(t, sink.log[i], want)
	}
}

func TestAV3ScriptThatMisbehaves(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]string{
		`sys.exit(0)`:                       `failed: the script exited without answering "discover"`,
		`raise KeyError("boom")`:            "(?s)failed: the script exited with status 1.*KeyError: 'boom'",
		`emit(type="page", request_id="x")`: `failed: the script answered the request_id "x"`,
		`say("item")`:                       `failed: the script answered "discover" with "item"`,
		`say("page", items=3)`:              `failed: .*"items" is not a list`,
		`print("x" * 5_000_000)`:            "failed: the script printed a line of over 4 MiB",
		`say("error", code="auth_required", message="sign in", retryable=True)`: "gave_up: the script reports auth_required: sign in",
		`page(c["request_id"], next="same")`:                                    "ended after 2",
		`page("a", next=c["request_id"])`:                                       "ended after 2",
		`print("hello"); page("a", next="b"); page("stale")`:                    "ended after 2",
	} {
		listing, _ := openV3(t, body, nil)
		assert.Regexp(t, "^"+want, readToEnd(t, listing), body)
		listing.Close(false)
	}
}

func readToEnd(t *testing.T, listing protocol.Listing) string {
	for pages := 1; ; pages++ {
		page, err := listing.Next(t.Context())
		if halt, ok := errors.AsType[*protocol.Halt](err); ok {
			return fmt.Sprintf("%s: %s", halt.Ending, halt.Message)
		}
		require.NoError(t, err)
		if page.Last {
			return fmt.Sprint("ended after ", pages)
		}
	}
}

func TestHeartbeatsDoNotMoveTheDeadline(t *testing.T) {
	t.Parallel()
	listing, _ := openV3(t, `while True: say("heartbeat"); time.sleep(0.05)`, func(spec *Spec) { spec.IdleTimeout = time.Second })
	defer listing.Close(false)
	assert.Regexp(t, `^timed_out: the script did not answer "discover" within 1s`, readToEnd(t, listing))
}
