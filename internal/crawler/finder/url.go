package finder

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/reelin-dev/reelin/internal/httpx"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

const extensions = `mp4|m4v|mov|mkv|webm|avi|flv|wmv|ogv|mpe?g|3gp|m3u8|mpd`

var (
	videoExtension = regexp.MustCompile(`(?i)\.(` + extensions + `)$`)
	// plainWord matches the words that say nothing of which video is meant.
	plainWord = regexp.MustCompile(`^(` + extensions + `|hls|dash|master|index|playlist|manifest|main|videos?|media|streams?|` +
		`files?|downloads?|get|play|player|watch|here|link|source|original|v|vod|php|` +
		`hd|sd|fhd|uhd|hq|lq|low|high|mobile|\d{3,4}p\d*|\d{3,4}x\d{3,4}|[248]k|\d{3,5}k|h26[45]|hevc|av1|vp[89])$`)

	trackingName  = regexp.MustCompile(`(?i)^(utm_.*|fbclid|gclid|_|cb|nocache|jsessionid|phpsessid)$`)
	expiryName    = regexp.MustCompile(`(?i)^(x-(amz|goog)-)?(exp(ires?|iry|iration)?|valid_?(to|until)|deadline)$`)
	signatureName = regexp.MustCompile(`(?i)^(sig|sign|signature|.*token_*|md5|hash|hmac|auth(_?key)?|nonce|policy|key-pair-id|hdn(ts|ea)|ws(secret|time)|x-(amz|goog)-.*)$`)
	identityName  = regexp.MustCompile(`(?i)(id|name|file|path|url|src|slug|video|clip)$|^[vf]$`)
	unixTime      = regexp.MustCompile(`^[12]\d{9}(\d{3})?$`)
	opaque        = regexp.MustCompile(`^[\w%=+/~.-]{16,}$`)

	listing = regexp.MustCompile(`(?i)^/?$|/(page|tags?|categor(y|ies)|search)[/-]|[?&](page|paged|offset|start|q)=|` +
		`/(index|home|videos|archives?|blog|news|latest|newest|today|daily|live|random|featured|all|page\d+)(\.\w+)?/?$`)
)

// IsLink reports whether a URL is named like a video file or a playlist.
func IsLink(link string) bool { return videoExtension.MatchString(path.Ext(pathOf(link))) }

func isPlaylist(link string) bool {
	ext := extension(link)
	return ext == ".m3u8" || ext == ".mpd"
}

// IsListing reports whether a URL is named like a page whose videos change.
func IsListing(link string) bool {
	if route := httpx.Route(link); route != "" {
		link = "/" + strings.TrimLeft(route, "#!/")
	}
	u, err := url.Parse(link)
	return err != nil || listing.MatchString(u.RequestURI())
}

func pathOf(link string) string {
	link = link[:strings.IndexAny(link+"?", "?#")]
	if _, rest, absolute := strings.Cut(link, "://"); absolute {
		link = rest[strings.IndexByte(rest+"/", '/'):]
	}
	if plain, err := url.PathUnescape(link); err == nil {
		return plain
	}
	return link
}

func extension(link string) string { return strings.ToLower(path.Ext(pathOf(link))) }

func stem(name string) string {
	name = path.Base("/" + name)
	return strings.Trim(strings.TrimSuffix(name, path.Ext(name)), "/")
}

// tellingWords returns the words of text that may tell one video from another.
func tellingWords(text string) []string {
	return slices.DeleteFunc(strings.FieldsFunc(text, isSeparator), func(word string) bool { return plainWord.MatchString(strings.ToLower(word)) })
}

// TitleOf returns a title for a video of which only the URL is known.
func TitleOf(link string) string {
	for dir := pathOf(link); len(dir) > 1; dir = path.Dir(dir) {
		if len(tellingWords(stem(dir))) > 0 {
			return stem(dir)
		}
	}
	return cmp.Or(stem(pathOf(link)), "video")
}

// MediaKey guesses what stays the same of a link to a video from one day to the
// next. Two videos may have the same key. Ids on seen lists are made of it, so it
// must not change.
func MediaKey(link string) string {
	return key(link, func(pairs []string) []string {
		expires := hasExpiry(pairs)
		lasting := slices.DeleteFunc(slices.Clone(pairs), func(pair string) bool {
			name, value, _ := strings.Cut(pair, "=")
			return expiryName.MatchString(name) || signatureName.MatchString(name) ||
				!identityName.MatchString(name) && (unixTime.MatchString(value) || opaque.MatchString(value) && strings.ContainsAny(value, "0123456789"))
		})
		if namesAFile(link) || slices.ContainsFunc(lasting, func(pair string) bool { return identityName.MatchString(nameOf(pair)) }) {
			return lasting
		}
		return slices.DeleteFunc(pairs, func(pair string) bool {
			name := nameOf(pair)
			return expiryName.MatchString(name) || expires && strings.Contains(strings.ToLower(name), "sig")
		})
	})
}

// UnsignedKey is [PageKey] without the expiry and signature of a link that
// plainly has both.
func UnsignedKey(link string) string {
	return key(link, func(pairs []string) []string {
		if !hasExpiry(pairs) {
			return pairs
		}
		return slices.DeleteFunc(pairs, func(pair string) bool {
			name := nameOf(pair)
			signs := strings.Contains(strings.ToLower(name), "sig") || namesAFile(link)
			return expiryName.MatchString(name) || signs && signatureName.MatchString(name)
		})
	})
}

func hasExpiry(pairs []string) bool {
	return slices.ContainsFunc(pairs, func(pair string) bool { return expiryName.MatchString(nameOf(pair)) })
}

// namesAFile reports whether a link's path seems to say which video is meant.
func namesAFile(link string) bool {
	file := pathOf(link)
	return IsLink(link) && len(tellingWords(file)) > 0 || strings.ContainsAny(stem(file), "0123456789")
}

// rivals reports whether two links differ only in what [MediaKey] leaves out.
// They may be one video, signed twice, or two.
func rivals(a, b string) bool {
	ours, theirs := PageKey(a), PageKey(b)
	return ours != theirs && strings.Contains(ours, "?") && strings.Contains(theirs, "?") && MediaKey(a) == MediaKey(b)
}

// PageKey returns what the spellings of a URL have in common.
func PageKey(link string) string {
	return key(link, func(pairs []string) []string { return pairs }) + httpx.Route(link)
}

func key(link string, keep func(pairs []string) []string) string {
	link, _, _ = strings.Cut(link, "#")
	link, query, _ := strings.Cut(link, "?")
	_, link, _ = strings.Cut(link, "://")
	link = strings.TrimSuffix(strings.TrimPrefix(link, "www."), "/")
	pairs := keep(slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		return pair == "" || trackingName.MatchString(nameOf(pair))
	}))
	if slices.Sort(pairs); len(pairs) > 0 {
		link += "?" + strings.Join(pairs, "&")
	}
	return link
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// family returns what the formats and sizes of one video share in their URLs.
func family(link string) []string {
	_, query, _ := strings.Cut(MediaKey(link), "?")
	words := tellingWords(pathOf(link))
	for pair := range strings.SplitSeq(query, "&") {
		_, value, _ := strings.Cut(pair, "=")
		words = append(words, tellingWords(value)...)
	}
	if len(words) == 0 {
		return []string{strings.TrimSuffix(pathOf(link), path.Ext(pathOf(link)))}
	}
	return words
}

// siblings reports whether two URLs look like two entries of one collection.
func siblings(a, b string) bool {
	ours, theirs := family(a), family(b)
	return extension(a) == extension(b) && strings.Count(pathOf(a), "/") == strings.Count(pathOf(b), "/") &&
		len(ours) == len(theirs) && !slices.Equal(ours, theirs)
}

// SourceID makes a readable source id of a [MediaKey] or a [PageKey].
func SourceID(key string) string {
	words := strings.FieldsFunc(TitleOf("//"+key[strings.IndexAny(key+"/", "/?"):]), func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
	})
	slug := cmp.Or(textfile.Cut(strings.Join(words, "-"), 60), "video")
	return fmt.Sprintf("%s-%.6x", slug, sha256.Sum256([]byte(key)))
}
