package protocol_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
)

const (
	itemLine = `{"type":"item","source_id":"a","title":"A","media_url":"http://a.test/a.mp4"}`
	doneLine = `{"type":"done","stats":{"checked":3,"emitted":1}}`
)

func readAll(version string, lines ...string) (finds []protocol.ItemEvent, notices []protocol.Notice) {
	stream := protocol.Stream{Protocol: version}
	for _, line := range lines {
		for _, event := range stream.Read([]byte(line)) {
			switch event := event.(type) {
			case protocol.ItemEvent:
				finds = append(finds, event)
			case protocol.Notice:
				notices = append(notices, event)
			}
		}
	}
	return finds, append(notices, stream.End()...)
}

func TestCleanStreamHasNoNotices(t *testing.T) {
	t.Parallel()
	finds, notices := readAll(protocol.V2, "\uFEFF"+itemLine+"\r", "", `{"type":"progress"}`, doneLine)
	assert.Len(t, finds, 1)
	assert.Empty(t, notices)
}

func TestOlderV1Spellings(t *testing.T) {
	t.Parallel()
	finds, notices := readAll(protocol.V1, `{"title":"A","media_url":"http://a.test/1"}`, `{"type":"ITEM","item":{"title":"B","media":{"url":"http://a.test/2"}}}`)
	require.Len(t, finds, 2)
	assert.NoError(t, finds[0].Err)
	assert.NoError(t, finds[1].Err)
	assert.Empty(t, notices)
}

func TestV2RequiresASourceID(t *testing.T) {
	t.Parallel()
	finds, _ := readAll(protocol.V2, `{"type":"item","title":"A","media_url":"http://a.test/1"}`)
	assert.ErrorContains(t, finds[0].Err, "source_id is missing")
}

func TestTwoThreadsOnOneLine(t *testing.T) {
	t.Parallel()
	finds, notices := readAll(protocol.V1, itemLine+itemLine, "")
	assert.Len(t, finds, 2)
	assert.Empty(t, notices)
}

func TestV2BreachesKeepTheGoodItem(t *testing.T) {
	t.Parallel()
	for want, lines := range map[string][]string{
		"stdout line 1: skipped, as it is not JSON: Starting":     {"Starting", itemLine, doneLine},
		"stdout line 1: skipped, as it is not a JSON object: [1]": {"[1]", itemLine, doneLine},
		`stdout line 2: skipped, as its "type" is "error": oh`:    {itemLine, `{"type":"error","message":"oh"}`, doneLine},
		`stdout line 1: skipped, as it has no "type"`:             {`{"debug":1}`, itemLine, doneLine},
		"stdout line 1: longer than 4 MiB, skipped":               {strings.Repeat(" ", protocol.MaxLineBytes+1), itemLine, doneLine},
		`stdout line 1: "type" is "Item", not "item"`:             {strings.Replace(itemLine, "item", "Item", 1), doneLine},
		`stdout line 3: "done" comes after "done"`:                {itemLine, doneLine, doneLine},
		`stdout line 2: "done" has no stats.emitted`:              {itemLine, `{"type":"done","emitted":1}`},
		`the script exited without a "done" event`:                {itemLine},

		`stdout line 2: "done" says that emitted is 4, but the script printed 1`: {itemLine, `{"type":"done","stats":{"emitted":"4"}}`},
	} {
		finds, notices := readAll(protocol.V2, lines...)
		assert.Len(t, finds, 1, want)
		require.Len(t, notices, 1, want)
		assert.Equal(t, want, notices[0].String())
		assert.True(t, notices[0].Breach, want)

		_, notices = readAll(protocol.V1, lines...)
		for _, n := range notices {
			assert.False(t, n.Breach, want)
		}
	}
}

func TestSkippedLineIsQuotedWithoutItsHeaders(t *testing.T) {
	t.Parallel()
	_, notices := readAll(protocol.V1, `{'title': 'A', 'headers': {'X-Key': 'hush'}}`)
	assert.NotContains(t, notices[0].Problem, "hush")
	assert.Contains(t, notices[0].Fix, "Python dict")
}
