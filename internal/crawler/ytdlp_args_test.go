package crawler

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

func TestTheValuesInYtdlpsArgumentsAreMasked(t *testing.T) {
	args := "-pfirst5ecret --video-password='two w0rds'\r\n--extractor-args 'birds:key=thi7dKey;lang=en' --add-headers X-Key:f0urthKey"
	s, err := Secrets{}.With(&model.Secrets{YtdlpArgs: &args})
	require.NoError(t, err)
	assert.Equal(t, "[birds] ***, ***, ?k=***, ***", s.Mask().Message("[birds] first5ecret, two w0rds, ?k=thi7dKey, f0urthKey"))
}

func TestYtdlpsArgumentsAreOptionsAlone(t *testing.T) {
	for _, args := range []string{"yt-dlp -v", "-v -- -p", "-p 's3cret", "-v\x00"} {
		_, err := Secrets{}.With(&model.Secrets{YtdlpArgs: &args})
		require.Error(t, err, args)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}
