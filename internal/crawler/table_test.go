package crawler_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/model"
)

var update = flag.Bool("update", false, "write the table of settings into docs/cli.md")

func names() (all []string) {
	for _, s := range crawler.AllSettings() {
		all = append(all, s.Name)
	}
	return all
}

// sample returns a value that is not the default, and its type in openapi.yaml.
func sample(s crawler.Setting) (value any, schemaType string) {
	switch s.Type {
	case crawler.TypeCount, crawler.TypeSeconds, crawler.TypeSize:
		return 7.0, "integer"
	case crawler.TypeLength, crawler.TypeRate:
		return 1.5, "number"
	case crawler.TypeSwitch:
		return s.Default != "true", "boolean"
	case crawler.TypeChoice:
		return s.Choices[len(s.Choices)-1].Value, "string"
	}
	if s.Name == "audio_languages" {
		return "en,de", "string"
	}
	// A text that passes the checks of a date, a pattern and a path alike.
	return "2026-01-31", "string"
}

func TestTheTableAgreesWithOpenAPI(t *testing.T) {
	t.Parallel()
	spec, err := openapi3.NewLoader().LoadFromFile("../../api/openapi.yaml")
	require.NoError(t, err)
	properties := spec.Components.Schemas["Settings"].Value.Properties
	require.ElementsMatch(t, names(), slices.Collect(maps.Keys(properties)), "A is crawler.Table, and B is Settings in api/openapi.yaml")

	for _, s := range crawler.AllSettings() {
		schema := properties[s.Name].Value
		_, schemaType := sample(s)
		assert.True(t, schema.Type.Is(schemaType), "%s must have the type %s in api/openapi.yaml", s.Name, schemaType)
		limit := 0
		if schema.Max != nil {
			limit = int(*schema.Max)
		} else if schema.MaxLength != nil {
			limit = int(*schema.MaxLength)
		}
		assert.Equal(t, s.Max, limit, "the maximum or maxLength of %s in api/openapi.yaml", s.Name)
		assert.ElementsMatch(t, s.ChoiceValues(), schema.Enum, "the enum of %s in api/openapi.yaml", s.Name)
		assert.NotContains(t, []any{s.Flag, s.Label, s.Help}, "", "%s needs a Flag, a Label and a Help", s.Name)
		assert.True(t, s.Phase != 0 && s.Type != 0, "%s needs a Phase and a Type", s.Name)
	}
}

func TestEverySettingIsStoredAndReadBack(t *testing.T) {
	t.Parallel()
	for _, s := range crawler.AllSettings() {
		value, _ := sample(s)
		var patch model.Settings
		s.Set(&patch, value)
		changed, err := crawler.Settings{}.With(&patch)
		require.NoError(t, err, "%s needs a field in crawler.Settings", s.Name)
		stored, err := json.Marshal(changed)
		require.NoError(t, err)
		var read crawler.Settings
		require.NoError(t, json.Unmarshal(stored, &read))
		shown, err := read.Model()
		require.NoError(t, err)
		assert.Equal(t, patch, shown, s.Name)
		assert.Equal(t, value, s.Get(shown), s.Name)
	}
	for field := range reflect.TypeFor[crawler.Settings]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Tag.Get("table") != "-" {
			assert.Contains(t, names(), name, `the field needs a row in crawler.Table, or the tag table:"-" if users do not set it`)
		}
	}
}

func TestSettingsOfTheFirstReleaseReadTheSame(t *testing.T) {
	t.Parallel()
	const stored = `{"unique_target": 1, "max_rounds": 2, "python": "p", "idle_timeout_seconds": 3, "user_agent": "u", "connections": 4,
		"requests_per_second": 0.5, "max_height": 5, "min_size_bytes": 6, "max_size_bytes": 7000000000, "min_duration_seconds": 1.5,
		"max_duration_seconds": 8, "perceptual": false, "duplicates": "first", "store": "s", "keep_videos": 9, "keep_size_bytes": 10,
		"keep_days": 11, "archive": "all", "virus_scan": true, "scope_file": "a", "seeds_file": "b",
		"no_videos": true, "allow_private": true, "recrawl": true, "copy_files": true}`
	var settings crawler.Settings
	require.NoError(t, json.Unmarshal([]byte(stored), &settings))
	settings, err := settings.With(nil)
	require.NoError(t, err)
	again, err := json.Marshal(settings)
	require.NoError(t, err)
	assert.JSONEq(t, stored, string(again))
}

func TestTheDocsHaveTheTable(t *testing.T) {
	t.Parallel()
	const path, head = "../../docs/cli.md", "| | Flag | In the API | Meaning |\n|---|---|---|---|\n"
	argument := regexp.MustCompile("`(.*?)`")
	table := head
	for _, group := range crawler.Table() {
		title := group.Title
		for _, s := range group.Settings {
			flag := "--" + s.Flag
			if named := argument.FindStringSubmatch(s.Help); named != nil {
				flag += " " + named[1]
			}
			table += fmt.Sprintf("| %s | `%s` | `%s` | %s |\n", title, flag, s.Name, argument.ReplaceAllString(s.Description(), "$1"))
			title = ""
		}
	}

	page, err := os.ReadFile(path)
	require.NoError(t, err)
	written := regexp.MustCompile(regexp.QuoteMeta(head) + `(\|.*\n)*`).FindString(string(page))
	require.NotEmpty(t, written, "docs/cli.md has lost the table's head")
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(page), written, table, 1)), 0o644))
		return
	}
	assert.Equal(t, table, written, "run `make generate`")
}
