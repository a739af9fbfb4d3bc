package config

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// ParseSize reads a number of bytes such as 1500, 20MB, "1.5 GiB" or 2M/s.
// kB, MB and GB count in thousands; KiB, MiB and GiB in 1024s.
func ParseSize(s string) (int64, error) {
	n, err := humanize.ParseBytes(strings.TrimSuffix(strings.TrimSpace(s), "/s"))
	// humanize drops commas, which would make 15 GB of "1,5 GB".
	if err != nil || n > math.MaxInt64 || strings.Contains(s, ",") {
		return 0, fmt.Errorf("%q is not a size; write it like 500MB or 1.5GiB", s)
	}
	return int64(n), nil
}

// FormatSize writes n exactly, in the largest unit that divides it.
func FormatSize(n int64) string {
	for _, unit := range []string{"TiB", "TB", "GiB", "GB", "MiB", "MB", "KiB", "kB"} {
		if size, _ := ParseSize("1" + unit); n != 0 && n%size == 0 {
			return strconv.FormatInt(n/size, 10) + unit
		}
	}
	return strconv.FormatInt(n, 10)
}

var durationTerm = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-z]+)[\s,]*`)

// ParseDuration reads a length of time such as 90s, 1h30m, 7d or "2 weeks".
// Only 0 needs no unit.
func ParseDuration(s string) (time.Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(s), " "))
	if rest == "0" {
		return 0, nil
	}
	var total float64
	for {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil || durationUnit(term[2]) == 0 {
			return 0, fmt.Errorf("%q is not a duration; write it like 90s, 1h30m or 7d", s)
		}
		n, _ := strconv.ParseFloat(term[1], 64) // at worst +Inf, refused below
		total += math.Round(n * float64(durationUnit(term[2])))
		if total > float64(100*365*day) {
			return 0, fmt.Errorf("%q is longer than the limit of 100 years", s)
		}
		if rest = rest[len(term[0]):]; rest == "" {
			return time.Duration(total), nil
		}
	}
}

func durationUnit(name string) time.Duration {
	if name == "ms" {
		return time.Millisecond
	}
	if len(name) > 2 {
		name = strings.TrimSuffix(name, "s")
	}
	switch name {
	case "s", "sec", "second":
		return time.Second
	case "m", "min", "minute":
		return time.Minute
	case "h", "hr", "hour":
		return time.Hour
	case "d", "day":
		return day
	case "w", "week":
		return 7 * day
	case "y", "year":
		return 365 * day
	}
	return 0
}

// FormatDuration writes d, to the millisecond, as ParseDuration reads it.
func FormatDuration(d time.Duration) string {
	var text string
	for _, name := range []string{"d", "h", "m", "s", "ms"} {
		if unit := durationUnit(name); d >= unit {
			text += strconv.FormatInt(int64(d/unit), 10) + name
			d %= unit
		}
	}
	if text == "" {
		return "0"
	}
	return text
}

// Suggest returns "; did you mean X?" for the choice that word most likely
// misspells, or "" if none is close.
func Suggest(word string, choices []string) string {
	word = strings.ToLower(word)
	letters := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	best, least := "", 2+len(word)/5
	for _, choice := range choices {
		d := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if d == 2 && slices.Equal(letters(word), letters(choice)) {
			d = 1 // two letters swapped are one slip
		}
		if d < least {
			best, least = choice, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", best)
}
