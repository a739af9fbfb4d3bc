package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClock(t *testing.T) {
	t.Parallel()
	for seconds, want := range map[float64]string{0: "0:00", 7.4: "0:07", 59.6: "1:00", 723: "12:03", 3599.9: "1:00:00", 3723: "1:02:03", 36_610: "10:10:10"} {
		assert.Equal(t, want, clock(seconds))
	}
}

func TestPeriod(t *testing.T) {
	t.Parallel()
	for seconds, want := range map[int]string{1: "second", 90: "90 seconds", 660: "11 minutes", 3600: "hour", 36 * 3600: "36 hours", 7 * 86400: "week"} {
		assert.Equal(t, want, period(seconds))
	}
}

func TestOnlyWebAddressesBecomeLinks(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]bool{
		"https://example.org/a?b#c": true, "HTTP://example.org": true,
		"javascript:alert(1)": false, "javascript://example.org/%0Aalert(1)": false, "\x01 javascript:alert(1)": false, "java\tscript:alert(1)": false,
		" javascript:alert(1)": false, "data:text/html,x": false, "file:///home": false, "//example.org": false, "/logout": false, "http:/logout": false, "": false,
	} {
		assert.Equal(t, want, isWebURL(address), address)
	}
}
