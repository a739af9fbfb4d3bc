package httpx

import "strings"

// Route returns a URL's fragment, with its "#", if that names a page of an app
// that runs in the browser: #/birds/7 or #!birds. Otherwise it returns "".
func Route(link string) string {
	_, fragment, _ := strings.Cut(link, "#")
	if !strings.HasPrefix(fragment, "/") && !strings.HasPrefix(fragment, "!") || strings.Trim(fragment, "!/ ") == "" {
		return ""
	}
	return "#" + strings.ReplaceAll(escapeInvalidUTF8(strings.TrimSpace(fragment)), " ", "%20")
}
