package source

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryKindInTheAPIHasOneSource(t *testing.T) {
	t.Parallel()
	spec, err := os.ReadFile("../../../api/openapi.yaml")
	require.NoError(t, err)
	enum := regexp.MustCompile(`(?s)\n +CrawlerKind:.*?enum: \[(.*?)\]`).FindSubmatch(spec)
	require.NotNil(t, enum)
	var registered []string
	for _, s := range sources {
		registered = append(registered, string(s.Kind()))
	}
	assert.ElementsMatch(t, append(strings.Split(string(enum[1]), ", "), string(ListingKind)), registered)

	_, err = lookUp[Source]("newer")
	assert.ErrorContains(t, err, `no crawler of the kind "newer"`)
}
