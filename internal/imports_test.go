// Package internal_test holds the code to what docs/architecture.md says of it.
package internal_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/reelin-dev/reelin"

var servesTests = regexp.MustCompile(`test$|/testenv$|/e2e/`)

// listed returns the packages of the table, in its order.
func listed(t *testing.T) []string {
	page, err := os.ReadFile("../docs/architecture.md")
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(page), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var packages []string
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \|`).FindAllStringSubmatch(section, -1) {
		for _, name := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(row[1], -1) {
			if !strings.HasPrefix(name[1], "/") {
				name[1] = "/internal/" + name[1]
			}
			packages = append(packages, module+name[1])
		}
	}
	return packages
}

// nameInTable gives the spider's own parts the one name that they have there.
func nameInTable(path string) string {
	if strings.HasPrefix(path, module+"/spider/internal/") {
		return module + "/spider/internal/…"
	}
	return path
}

func TestImportsPointDownTheTableOfPackages(t *testing.T) {
	t.Parallel()
	order := listed(t)
	out, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`, module+"/...").Output()
	require.NoError(t, err)

	var found []string
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		if len(paths) == 0 || servesTests.MatchString(paths[0]) {
			continue
		}
		importer := nameInTable(paths[0])
		found = append(found, importer)
		for _, path := range paths[1:] {
			if imported := nameInTable(path); strings.HasPrefix(imported, module) && imported != importer {
				assert.Greater(t, slices.Index(order, imported), slices.Index(order, importer), "%s imports %s", importer, imported)
			}
		}
	}
	assert.ElementsMatch(t, order, slices.Compact(found), "the table against the packages")
}
