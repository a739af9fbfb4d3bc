package recipe_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/crawler/recipe"
)

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// manual returns the recipes in docs/recipes.md.
func manual(t testing.TB) (recipes []string) {
	for _, m := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(read(t, "../../../docs/recipes.md"), -1) {
		recipes = append(recipes, m[1])
	}
	return recipes
}

// samples returns the recipes in the manual and in examples/.
func samples(t testing.TB) []string {
	recipes := manual(t)
	paths, err := filepath.Glob("../../../examples/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		recipes = append(recipes, read(t, path))
	}
	return recipes
}

var birds = pages{
	"/birds/":        `<ul><li class=bird data-id=1><a href=heron>Heron</a><a href=/about>About</a></ul><a rel=next href="?page=2"></a>`,
	"/birds/?page=2": `<li class=bird data-id=2><a href=wren>Wren</a>`,
	"/birds/heron":   `<title>Heron | Birds</title><h1>Heron</h1><video id=player data-clip=7 src=/heron.mp4></video>`,
	"/birds/wren":    `<h1>Wren</h1><video src=/wren.mp4></video>`,
	"/about":         `<h1>Us</h1><video src=/us.mp4></video>`,
	"/api/clips/7":   `{"file": "/clips/7.mp4"}`,

	`/api/search {"query":"birds","page":1}`: `{"results": [{"id": 1, "name": "Heron", "file": "/heron.mp4"}]}`,
	`/api/search {"query":"birds","page":2}`: `{"results": [{"id": 2, "name": "Wren", "file": "/wren.mp4"}]}`,
	`/api/search {"query":"birds","page":3}`: `{"results": []}`,

	"/api/feed":             `{"results": [{"name": "Heron"}], "next": "a&b"}`,
	"/api/feed?after=a%26b": `{"results": [{"name": "Wren"}], "next": null}`,
	"/members": func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "<h1>Hello, "+r.Header.Get("X-Api-Key"))
	},
	"/app": `<h1>Owl</h1><script>setTimeout(() => document.body.append(Object.assign(document.createElement("button"),
		{className: "play", onclick: () => fetch("/hls/" + "owl" + ".m3u8")})), 50)</script>`,
	"/hls/owl.m3u8": typed("application/vnd.apple.mpegurl", "#EXTM3U\n"),

	"/guides": `<meta name=author content=Club><h1>Guides</h1>` + links("a.pdf", "b.pdf", "/about"),
	"/a.pdf":  "%PDF-1.4 a",
	"/b.pdf":  "%PDF-1.4 b",
}

func TestTheManualsRecipesWork(t *testing.T) {
	t.Parallel()
	both := []string{"Heron|/heron.mp4", "Wren|/wren.mp4"}
	// What each yields, or else fetches.
	wants := map[string][]string{
		"Every video":      both,
		"Birds":            both,
		"Behind an API":    {"Heron|/clips/7.mp4"},
		"Numbered pages":   both,
		"A cursor":         {`{"name":"Heron"}`, `{"name":"Wren"}`},
		"Members":          {`{"greeting":"Hello, guest"}`},
		"A player":         {"Owl|/hls/owl.m3u8"},
		"Birds, archived":  {"/birds/", "/birds/?page=2", "/birds/heron"},
		"From Browsertrix": {"/birds/", "/birds/?page=2", "/birds/heron"},
		"Field guides":     {"/a.pdf of Guides by Club", "/b.pdf of Guides by Club"},
	}
	require.Len(t, manual(t), len(wants))
	for _, text := range manual(t) {
		r, err := recipe.Parse([]byte(text), nil)
		require.NoError(t, err, text)
		t.Run(r.Name, func(t *testing.T) {
			t.Parallel()
			v := birds.crawl(t, text)
			require.NoError(t, v.err)
			assert.Empty(t, v.warnings)
			if r.YieldsNothing() {
				assert.Subset(t, v.fetched, wants[r.Name])
				assert.NotContains(t, v.fetched, "/about")
				assert.NotContains(t, v.fetched, "/birds/wren")
			} else {
				assert.Equal(t, wants[r.Name], v.yields)
			}
		})
	}
}

func TestThePublishedSchemaIsCurrent(t *testing.T) {
	t.Parallel()
	assert.True(t, read(t, "../../../docs/recipe.schema.json") == string(recipe.Schema()), "run: reelin crawler schema > docs/recipe.schema.json")
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	t.Parallel()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(recipe.Schema()))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("recipe.json", document))
	schema, err := compiler.Compile("recipe.json")
	require.NoError(t, err)
	validate := func(text string) error {
		encoded, err := yaml.YAMLToJSON([]byte(text))
		require.NoError(t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		require.NoError(t, err)
		return schema.Validate(value)
	}
	for _, text := range samples(t) {
		if browsertrix := regexp.MustCompile(`(?m)^seeds:`); !browsertrix.MatchString(text) {
			assert.NoError(t, validate(text), text)
		}
	}
	for _, text := range []string{"name: x", start + "vidoes: true", start + "scope: {depth: -1}", start + "scope: {www: never}", start + "rules: [{row: {a: {csss: b}}}]"} {
		_, err := recipe.Parse([]byte(text), nil)
		assert.Error(t, err, text)
		assert.Error(t, validate(text), text)
	}
}
