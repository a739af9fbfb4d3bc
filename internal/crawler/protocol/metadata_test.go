package protocol_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/model"
)

func TestEveryMetadataFieldIsReadAndServed(t *testing.T) {
	t.Parallel()
	// One of these suits each kind of field.
	values := []any{"https://site.test/a", "2026-01-31", 7, true}
	for i, name := range protocol.MetadataFields() {
		decoder := json.NewDecoder(strings.NewReader(`{"` + name + `": null}`))
		decoder.DisallowUnknownFields()
		assert.NoError(t, decoder.Decode(new(model.Video)), "add it to Video in api/openapi.yaml, and run make generate")
		read := false
		for _, value := range values {
			printed, err := json.Marshal(map[string]any{"title": "A", "media_url": "https://site.test/a.mp4", name: value})
			require.NoError(t, err)
			item, _, _ := protocol.ParseItem(printed)
			read = read || !reflect.ValueOf(item.Metadata).Field(i).IsZero()
		}
		assert.True(t, read, "read %q in itemReader.read, in parse.go", name)
	}
}
