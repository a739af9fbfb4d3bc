package markup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPageOfTooManyElementsIsRefused(t *testing.T) {
	t.Parallel()
	assert.NoError(t, CheckSize(strings.Repeat("<p>a</p>", maxTags)))
	_, err := ParseHTML(strings.Repeat("<p>a", maxTags+1))
	assert.ErrorContains(t, err, "limit of 1000000 elements")
}
