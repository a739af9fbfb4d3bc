package cli

import (
	"fmt"
	"strings"
	"time"
)

// formatTime writes a time in the user's zone, or nothing for the zero time.
func formatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2006-01-02 15:04")
}

// picture writes a video's width and height: 1280×720.
func picture(width, height int) string { return fmt.Sprintf("%d×%d", width, height) }

// joinSet joins the parts that are not empty.
func joinSet(separator string, parts ...string) string {
	var set []string
	for _, part := range parts {
		if part != "" {
			set = append(set, part)
		}
	}
	return strings.Join(set, separator)
}

// when returns text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
