package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/crawler"
	"github.com/reelin-dev/reelin/internal/text/units"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"ago":        humanize.Time,
		"bytes":      units.Size,
		"capitalize": capitalize,
		"clock":      units.Length,
		"count":      units.Count,
		"hasFile":    hasFile,
		"isClip":     isClip,
		"isImport":   func(crawlerID string) bool { return crawlerID == crawler.ImportCrawler },
		"isWebURL":   isWebURL,
		"join":       strings.Join,
		"min":        func(a, b int) int { return min(a, b) },
		"number":     func(n int) string { return humanize.Comma(int64(n)) },
		"pathEscape": url.PathEscape,
		"percent":    func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"period":     period,
		"took":       took,
		"words":      func(code any) string { return strings.ReplaceAll(fmt.Sprint(code), "_", " ") },
	}
}

func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// span writes a time in the largest unit that divides it: 1 hour, 36 hours, 90 seconds.
func span(seconds int) string {
	for _, unit := range []struct {
		name    string
		seconds int
	}{{"week", 7 * 86400}, {"day", 86400}, {"hour", 3600}, {"minute", 60}} {
		if seconds%unit.seconds == 0 {
			return units.Count(seconds/unit.seconds, unit.name)
		}
	}
	return units.Count(seconds, "second")
}

// period is span for use after "every": hour, 6 hours.
func period(seconds int) string { return strings.TrimPrefix(span(seconds), "1 ") }

// took is how long a run took, or has taken so far if end is nil.
func took(start time.Time, end *time.Time) string {
	length := time.Since(start)
	if end != nil {
		length = end.Sub(start)
	}
	return config.FormatDuration(max(length, time.Second).Round(time.Second))
}

// isWebURL reports whether a crawled address may become a link. Any other stays text.
func isWebURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}
