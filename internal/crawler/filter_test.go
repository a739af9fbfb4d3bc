package crawler_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestFilter(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		settings         crawler.Settings
		title, published string
		passes           bool
	}{
		{crawler.Settings{PublishedAfter: "2024-05-02"}, "", "2024-05-02T00:00:00Z", true},
		{crawler.Settings{PublishedAfter: "20240502"}, "", "2024-05-01T21:30:00-04:00", false},
		{crawler.Settings{PublishedAfter: "2024-05-02"}, "", "2024-05-02T01:00:00+09:00", true},
		{crawler.Settings{PublishedAfter: "2024-05-02T00:00:00Z"}, "", "2024-05-01T21:30:00-04:00", true},
		{crawler.Settings{PublishedAfter: "2024-05-02"}, "No date", "", true},
		{crawler.Settings{TitleMatch: "vögel|birds"}, "Die VÖGEL", "", true},
		{crawler.Settings{TitleMatch: "(?-i)birds"}, "Birds", "", false},
		{crawler.Settings{TitleMatch: "birds"}, "", "", true},
		{crawler.Settings{TitleMatch: "birds", TitleReject: `\blive\b`}, "Birds LIVE", "", false},
		{crawler.Settings{TitleReject: `\blive\b`}, "Olives", "", true},
	} {
		item := protocol.Item{Metadata: protocol.Metadata{Title: c.title}}
		if published, err := time.Parse(time.RFC3339, c.published); err == nil {
			item.PublishedAt = &published
		}
		filter, err := c.settings.Filter()
		require.NoError(t, err)
		assert.Equal(t, !c.passes, fault.Is(filter.Check(item), fault.Filtered), "%+v", c)
	}
}

func TestAFilterThatCannotBeReadIsRefused(t *testing.T) {
	t.Parallel()
	_, err := crawler.Settings{}.With(&model.Settings{TitleReject: new("(live")})
	require.ErrorContains(t, err, "missing closing ): `(live`")
	_, err = crawler.Settings{}.With(&model.Settings{PublishedAfter: new("2024-02-30")})
	require.ErrorContains(t, err, "not a date")
}

func TestANewTargetEndsTakingAll(t *testing.T) {
	t.Parallel()
	settings, err := crawler.Settings{All: true}.With(&model.Settings{MaxRounds: new(3)})
	require.NoError(t, err)
	assert.True(t, settings.All)
	settings, err = settings.With(&model.Settings{UniqueTarget: new(3)})
	require.NoError(t, err)
	assert.False(t, settings.All)
}
