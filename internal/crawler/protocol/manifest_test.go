package protocol_test

import (
	"encoding/json"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/testenv"
)

func TestInspectFindsTheName(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("CRAWLER_NAME = '海 site'\r\n")
	require.NoError(t, err)
	for name, source := range map[string]string{
		"BOM and CRLF":           "\uFEFF#!/usr/bin/env python3\r\nCRAWLER_NAME = \"海 site\"\r\n",
		"UTF-16":                 utf16,
		"declared GBK":           "#!/usr/bin/python\r\n# -*- coding: gbk -*-\r\nCRAWLER_NAME = '\xba\xa3 site'",
		"a mark beats a comment": "\uFEFF# coding: gbk\nCRAWLER_NAME = '海 site'",
		"annotation":             `CRAWLER_NAME: Final[str] = '海 site'  # shown in lists`,
		"annotation alone":       "CRAWLER_NAME: str\nCRAWLER_NAME='海 site'",
		"triple quotes":          `CRAWLER_NAME = '''海 site'''`,
		"parentheses":            "CRAWLER_NAME = (\n    \"海 site\"  # why\n)",
		"continuation":           "CRAWLER_NAME = \\\n    u'\\u6d77\\x20site'",
		"semicolons":             `import os; CRAWLER_NAME = "海 site"; x = 1;`,
		"chained":                `NAME = CRAWLER_NAME = "海 site"`,
		"the last one":           "CRAWLER_NAME = 'old'\nCRAWLER_NAME = '海 site'",
		"quotes in an f-string":  "x = f\"{d['\"']:'^9} {d[\"#\"]}\"\nCRAWLER_NAME = '海 site'",
		"long docstring":         `"""` + strings.Repeat("CRAWLER_NAME = 'no'\n", 9000) + "\"\"\"\nCRAWLER_NAME = '海 site'",
	} {
		m, err := protocol.Inspect([]byte(source))
		require.NoError(t, err, name)
		assert.Equal(t, protocol.Manifest{Name: "海 site", Protocol: protocol.V1}, m, name)
	}
}

func TestInspectRefusals(t *testing.T) {
	t.Parallel()
	for source, want := range map[string]string{
		"\nCRAWLER_NAME = 'a' + 'b'":                           "line 2: CRAWLER_NAME must be one plain string literal, not a concatenation",
		"CRAWLER_NAME = ('a'\n'b')":                            "line 1: CRAWLER_NAME must be one plain string literal, not a concatenation",
		"'''\n\n'''\nCRAWLER_NAME = f'a'":                      "line 4: CRAWLER_NAME must be one plain string literal, not an f-string",
		"CRAWLER_NAME = b'a'":                                  "bytes",
		"CRAWLER_NAME = name()":                                "computed",
		"CRAWLER_NAME = 'a'.upper()":                           "computed",
		"CRAWLER_NAME = 'a'\nCRAWLER_NAME += 'b'":              "line 2",
		"x, CRAWLER_NAME = 1, 'a'":                             "computed",
		"CRAWLER_NAME = ' '":                                   "0 characters",
		"CRAWLER_NAME = '" + strings.Repeat("海", 81) + "'":     "81 characters",
		`CRAWLER_NAME = 'a\nb'`:                                "line break",
		"def f():\n    CRAWLER_NAME = 'a'":                     "line 2 is inside a block",
		"# CRAWLER_NAME = 'a'":                                 "no module-level CRAWLER_NAME",
		"CRAWLER_NAME = 'a'\nCRAWLER_PROTOCOL = 'crawler.v4'":  `"crawler.v4" is not supported`,
		"CRAWLER_NAME = 'a'\nCRAWLER_PROTOCOL = V2":            "line 2: CRAWLER_PROTOCOL must be",
		"# coding: gbk\nCRAWLER_NAME = '海'":                    "line 2 is not in gbk",
		"CRAWLER_NAME = 'caf\xe9'":                             "line 1 is not UTF-8",
		"CRAWLER_NAME = 'a'" + strings.Repeat("\n", (2<<20)-1): "2 MiB",
	} {
		_, err := protocol.Inspect([]byte(source))
		assert.ErrorContains(t, err, want, "%.60q", source)
	}
}

func TestDecodeScriptRewritesTheCodingComment(t *testing.T) {
	t.Parallel()
	text, err := protocol.DecodeScript([]byte("# coding=latin-1\r\nx = 'caf\xe9'\r\n"))
	require.NoError(t, err)
	assert.Equal(t, "# coding=utf-8\nx = 'café'\n", string(text))
}

// Python itself is the judge of what a script's constants are.
func TestInspectAgreesWithPython(t *testing.T) {
	t.Parallel()
	statements := []string{
		`CRAWLER_NAME = "it's \"one\""`, `CRAWLER_NAME: str = 'two\\'`, `CRAWLER_NAME = r"th\ree"`, `CRAWLER_NAME = """f'o"ur#"""`,
		`CRAWLER_NAME = 'f\151ve\'s \xe9\U0001F30A'`, `CRAWLER_PROTOCOL = 'crawler.v2'`, `CRAWLER_PROTOCOL = "crawler.v1"`,
		`# CRAWLER_NAME = "comment" '''`, "'''\nCRAWLER_NAME = 'docstring' \\''' \n'''", "x = dict(\nCRAWLER_NAME = 'argument')",
		"def f():\n\tCRAWLER_NAME = 'local'", "def g(): x = 1; CRAWLER_PROTOCOL = 'local'", "class C: CRAWLER_NAME = 'attribute'",
		`MY_CRAWLER_NAME = CRAWLER_NAME + "#"`, `CRAWLER_NAME == "compared"`, `y = "(" ; z = '\\'`, `y = f"{{ {1:#x} {'}'} {2!r:>{3}}"`,
		"y = 'a\\\nCRAWLER_NAME = 1'", `y = rb'\''`, "   ", `y = {CRAWLER_NAME: 1}; y[CRAWLER_NAME] = 2`, `y = lambda CRAWLER_NAME=1: 2`,
	}
	random := rand.New(rand.NewPCG(1, 2))
	var sources []string
	for range 500 {
		source := "CRAWLER_NAME = 'first'\n"
		for range 8 {
			source += statements[random.IntN(len(statements))] + "\n"
		}
		sources = append(sources, source)
	}
	input, err := json.Marshal(sources)
	require.NoError(t, err)
	python := exec.CommandContext(t.Context(), testenv.Python(t), "-c", `
import json, sys
def run(source):
    names = {"CRAWLER_PROTOCOL": "crawler.v1"}
    exec(source, names)
    return {"Name": names["CRAWLER_NAME"], "Protocol": names["CRAWLER_PROTOCOL"]}
print(json.dumps([run(s) for s in json.load(sys.stdin)]))`)
	python.Stdin = strings.NewReader(string(input))
	output, err := python.Output()
	require.NoError(t, err)
	var want []protocol.Manifest
	require.NoError(t, json.Unmarshal(output, &want))

	for i, source := range sources {
		got, err := protocol.Inspect([]byte(source))
		require.NoError(t, err, source)
		require.Equal(t, want[i], got, source)
	}
}

func FuzzInspect(f *testing.F) {
	f.Add("CRAWLER_NAME: str = ('a\\x41')\nx = f'{a[\"b\"]:>{c}}'")
	f.Add("# coding: gbk\nCRAWLER_NAME =")
	f.Fuzz(func(t *testing.T, source string) {
		if m, err := protocol.Inspect([]byte(source)); err == nil {
			require.NotEmpty(t, m.Name)
			require.Contains(t, []string{protocol.V1, protocol.V2}, m.Protocol)
		}
	})
}
