// Package units writes sizes, lengths and counts for people to read. The
// results are rounded; package config has the exact forms that settings take.
package units

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Size writes a number of bytes: 1.2 MB.
func Size(bytes int64) string { return humanize.Bytes(uint64(max(bytes, 0))) }

// Length writes a video's length as players do: 0:07, 12:03, 1:02:03.
func Length(seconds float64) string {
	whole := int(math.Round(seconds))
	if whole >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", whole/3600, whole/60%60, whole%60)
	}
	return fmt.Sprintf("%d:%02d", whole/60, whole%60)
}

// Count writes a number with its noun: 1 copy, 1,200 copies.
func Count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}
