package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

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
