package scan

import (
	"slices"
	"strconv"
	"strings"
)

// Header returns the names of the columns that [Result.Row] fills.
func Header(paths []string) []string {
	return slices.Concat([]string{"domain", "up", "serving", "status", "url", "catch_all"}, paths, []string{"error"})
}

// Row returns the result as CSV cells, with one for each path.
func (r *Result) Row(paths []string) []string {
	row := []string{
		r.Domain, strconv.FormatBool(r.Up), strconv.FormatBool(r.Serving), strconv.Itoa(r.Status), r.URL, strconv.FormatBool(r.CatchAll),
	}
	for _, p := range paths {
		row = append(row, strconv.FormatBool(slices.Contains(r.Found, p)))
	}
	// An error can quote the site, and a spreadsheet would run a formula.
	return append(row, strings.TrimLeft(r.Error, "=+-@\t\r"))
}
