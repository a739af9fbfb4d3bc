package cli

import (
	"fmt"
	"math"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/config"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// optionalFlag declares a flag for a field that the API leaves alone when absent:
// *to stays nil until the flag is given.
func optionalFlag[T any](flags *pflag.FlagSet, to **T, name string, parse func(string) (T, error), usage string) {
	flags.Func(name, usage, func(text string) error {
		v, err := parse(text)
		*to = &v
		return err
	})
}

// optionalSwitch is optionalFlag for a flag that needs no value.
func optionalSwitch(flags *pflag.FlagSet, to **bool, name, usage string) {
	flags.BoolFunc(name, usage, func(text string) error {
		on, err := parseSwitch(text)
		*to = &on
		return err
	})
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%q is neither true nor false", text)
	}
	return on, nil
}

// parser turns one of config's flag values into a function for optionalFlag.
func parser[T any](bind func(*T) config.Value) func(string) (T, error) {
	return func(text string) (v T, err error) {
		err = bind(&v).Set(text)
		return v, err
	}
}

func between(least, most int) func(string) (int, error) {
	return parser(func(n *int) config.Value { return config.Count(n, least, most) })
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return parser(func(v *T) config.Value { return config.OneOf(v, choices...) })
}

func verbatim(text string) (string, error) { return text, nil }

// videoLength reads a duration, or a bare number of seconds as scripts give it.
func videoLength(text string) (float64, error) {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && !math.IsInf(n, 0) {
		return n, nil
	}
	d, err := config.ParseDuration(text)
	return d.Seconds(), err
}

// wholeUnits reads a duration of at most limit, rounded up to a number of units.
func wholeUnits(unit, limit time.Duration) func(string) (int, error) {
	return func(text string) (int, error) {
		d, err := config.ParseDuration(text)
		if err == nil && d > limit {
			err = fmt.Errorf("%q is longer than the limit of %s", text, config.FormatDuration(limit))
		}
		return int((d + unit - 1) / unit), err
	}
}

// webURL reads an argument that must be an http or https URL.
func webURL(text string) (*url.URL, error) {
	u, err := httpx.Resolve("", text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, usagef("%q is not an http or https URL", term.Shorten(text, 80))
	}
	return u, nil
}

// ifSet returns a pointer to v, or nil for the zero value.
func ifSet[T comparable](v T) *T {
	if v == *new(T) {
		return nil
	}
	return &v
}
