package export

import (
	"cmp"
	"regexp"
	"strings"
)

// Jellyfin and Kodi read meaning into names, before they read an NFO. This file
// changes the names that either would misread, and no others. The title that
// they show comes from the NFO.

var (
	// Both skip a file with the word "sample", and Kodi a folder too. Kodi takes
	// an underscore for a space, and Jellyfin does not.
	sampleWord = regexp.MustCompile(`(?i)(^|[^a-z0-9])(sam)(ple)([^a-z0-9]|$)`)
	// Kodi skips a path with any of these in it.
	skippedText = regexp.MustCompile(`(?i)(-)(trailer)|(\.)(DS_Store|AppleDouble)|(@)(eaDir)`)
	// specialFolder matches the folders that hold a film's extras, its discs or
	// something that is not looked at.
	specialFolder = regexp.MustCompile(`(?i)^(trailers|backdrops|theme-music|behind the scenes|deleted scenes|interviews|scenes|` +
		`samples|shorts|featurettes|extras?|other|clips|minta|metadata|ps3_update|ps3_vprm|extrafanart|extrathumbs|lost\+found|` +
		`subs|proof|TempRec|TempSBE|eaDir|[#@]recycle|\$RECYCLE\.BIN|System Volume Information|video_ts|bdmv|` +
		`.*\.(trickplay|ite|bts|sync)|.*(cd|dvd|dis[ck])[0-9]+)$`)
	// episodeMark matches what Kodi takes for another episode in the same file.
	episodeMark = regexp.MustCompile(`(?i)(s[0-9]+[ ._x\[\]-]*)(e[0-9])`)
)

// visibleName is safeName, for a file or a folder that the players do not skip.
func visibleName(text string, limit int) string {
	name := safeName(text, limit)
	for {
		// Mending may make it too long, and cutting may leave such a word.
		mended := withoutHidingWords(name)
		if mended == name {
			return name
		}
		name = safeName(mended, limit)
	}
}

func withoutHidingWords(name string) string {
	for sampleWord.MatchString(name) { // two in a row share the space between them
		name = sampleWord.ReplaceAllString(name, "${1}${2}-${3}${4}")
	}
	return skippedText.ReplaceAllString(name, "${1}${3}${5} ${2}${4}${6}")
}

func withoutEpisodeMarks(text string) string { return episodeMark.ReplaceAllString(text, "${1}~${2}") }

// folderName makes text the name of a folder whose videos show as themselves.
func folderName(text string) string {
	name := cmp.Or(visibleName(text, maxStemBytes), "videos")
	if specialFolder.MatchString(name) {
		return name + "_"
	}
	return name
}

// looksLikeVersion reports whether Jellyfin would take a file for one version of
// a film that is named after its folder, as it does nasa/NASA - Launch.mp4.
func looksLikeVersion(name, folder string) bool {
	rest, ok := strings.CutPrefix(strings.ToUpper(name), strings.ToUpper(folder))
	rest = strings.TrimSpace(rest)
	return ok && (rest == "" || strings.ContainsAny(rest[:1], "-_.["))
}
