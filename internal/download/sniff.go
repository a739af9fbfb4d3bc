package download

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/h2non/filetype"
	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/internal/download/manifest"
	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/text/markup"
	"github.com/reelin-dev/reelin/internal/text/textfile"
)

// Kind is what a link leads to.
type Kind = string

// The kinds of link that Fetch handles.
const (
	KindFile Kind = "file"
	KindHLS  Kind = "hls"
	KindDASH Kind = "dash"
)

// maxPageBytes is how far into a page its title is looked for.
const maxPageBytes = 256 << 10

var (
	hlsTag      = regexp.MustCompile(`(?im)^[\s\x{feff}]*#EXT(M3U|INF|-X-)`)
	dashRoot    = regexp.MustCompile(`<(\w+:)?MPD[\s>]`)
	htmlRoot    = regexp.MustCompile(`(?i)<(!doctype html|html|head|body)[\s>]`)
	foreignRoot = regexp.MustCompile(`<SmoothStreamingMedia|ns\.adobe\.com/f4m`)
)

// identify judges an item's link by its content, never by its name or type. It
// returns a manifest, or nothing for what may be a video file, or a fault.
func (j *job) identify(a *answer) (*document, error) {
	head, err := a.head()
	if err != nil {
		return nil, err
	}
	text := ""
	if isText(head) || bytes.HasPrefix(head, []byte("#EXTM3U")) {
		head, _ = a.body.Peek(preambleBytes) // an error will come again
		text = manifest.Text(head)
	}
	var kind Kind
	switch isPage := htmlRoot.MatchString(text); {
	case isBroadcast(a.resp.Header):
		return nil, errLive(a.link)
	case len(head) == 0:
		return nil, passing(fault.New(fault.NotAVideo, "%s is empty", a.link))
	case !isPage && hlsTag.MatchString(text):
		kind = KindHLS
	case !isPage && dashRoot.MatchString(text):
		kind = KindDASH
	case foreignRoot.MatchString(text):
		return nil, fault.New(fault.Unsupported, "%s is a Smooth Streaming or HDS manifest; look for the site's HLS or DASH link", a.link)
	default:
		return nil, j.refuseNonVideo(a, head)
	}
	doc, err := a.readAll(manifest.MaxBytes)
	if err == nil {
		doc.kind = kind
	}
	return doc, err
}

func (j *job) refuseNonVideo(a *answer, head []byte) error {
	what := describe(head, a.body, a.resp.Header.Get("Content-Type"))
	switch {
	case what == "":
		return nil
	case j.worked.Load():
		return fault.New(fault.LinkExpired, "%s served video before and is now %s: the crawler must find a fresh link", a.link, what)
	}
	return fault.New(fault.NotAVideo, "%s is %s, not a video", a.link, what)
}

func isBroadcast(header http.Header) bool {
	return strings.HasPrefix(header.Get("Content-Type"), "multipart/x-mixed-replace") ||
		header.Get("Icy-Name") != "" || header.Get("Icy-Metaint") != ""
}

func errLive(l *link) error {
	return fault.New(fault.LiveStream, "%s is a live stream, which has no end to download to", l)
}

func isText(head []byte) bool {
	return strings.HasPrefix(http.DetectContentType(head), "text/") && !bytes.HasPrefix(head, []byte("YUV4MPEG2"))
}

// describe names content that is plainly no video, and gives "" for the rest.
// body starts with head, and is read only in the first case.
func describe(head []byte, body io.Reader, contentType string) string {
	if !isText(head) {
		switch kind, _ := filetype.Match(head); kind.Extension {
		case "jpg", "png", "gif", "webp":
			return fmt.Sprintf("a picture (%s)", kind.MIME.Value)
		case "pdf", "zip", "rar", "7z":
			return "a file of type " + kind.MIME.Value
		}
		return ""
	}
	page, _ := io.ReadAll(io.LimitReader(body, maxPageBytes))
	page, _ = markup.Decode(page, contentType, true, "")
	if title := pageTitle(page); title != "" {
		return fmt.Sprintf("a web page titled %q", excerpt(title))
	}
	if htmlRoot.Match(page) {
		return "a web page with no title"
	}
	// An API's answer may hold signed links.
	return fmt.Sprintf("text that begins %q", excerpt(queryString.ReplaceAllString(string(page[:min(len(page), headBytes)]), "")))
}

var queryString = regexp.MustCompile(`\?[\w-]+=[^\s"'<]*`)

func pageTitle(page []byte) string {
	z := html.NewTokenizer(bytes.NewReader(page))
	for z.Next() != html.ErrorToken {
		if name, _ := z.TagName(); string(name) == "title" && z.Next() == html.TextToken {
			return strings.TrimSpace(string(z.Text()))
		}
	}
	return ""
}

func excerpt(text string) string {
	return textfile.Cut(textfile.Clean(strings.Join(strings.Fields(text), " ")), 160)
}

// describeDocument is describe for content that has been read already.
func describeDocument(data []byte) string {
	if len(data) == 0 {
		return "empty"
	}
	return describe(data[:min(len(data), headBytes)], bytes.NewReader(data), "")
}
