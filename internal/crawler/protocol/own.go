package protocol

import (
	"math"
	"reflect"
	"regexp"
	"strings"
)

// OwnFile is what a scan of the user's folder knows of an item's file.
type OwnFile struct {
	// Root is the folder that is being imported, or empty for a single file.
	Root string `json:"root,omitempty"`
	// Stamp changes whenever the file may have, and SidecarStamp whenever one of
	// its sidecars may have.
	Stamp        string `json:"stamp,omitempty"`
	SidecarStamp string `json:"sidecar_stamp,omitempty"`
	// Untitled says that the item's title is only the file's name.
	Untitled bool `json:"untitled,omitempty"`
	// SiteKeys are those of the [SiteVideo] that the sidecars describe, and
	// SiteSeconds is its length, if they give it.
	SiteKeys    []string `json:"site_keys,omitempty"`
	SiteSeconds float64  `json:"site_seconds,omitempty"`
	// IsCut says that the file was downloaded as only a part of that video.
	IsCut bool `json:"is_cut,omitempty"`
	// IsExport says that its NFO was written by one of reelin's exports.
	IsExport bool `json:"is_export,omitempty"`
	// Warnings are sentences, each of which names a sidecar that cannot be used.
	Warnings []string `json:"warnings,omitempty"`
}

// A site rounds a video's length, and its formats differ a little.
const (
	lengthSlackSeconds = 2
	lengthSlackShare   = 0.02
)

// IsSiteVideo reports whether a file of the given length is all of the video that its sidecars describe.
func (f OwnFile) IsSiteVideo(seconds float64) bool {
	slack := max(lengthSlackSeconds, lengthSlackShare*f.SiteSeconds)
	return !f.IsCut && (f.SiteSeconds <= 0 || math.Abs(seconds-f.SiteSeconds) <= slack)
}

// Or returns m with the fields of other where its own are empty.
func (m Metadata) Or(other Metadata) Metadata {
	own, spare := reflect.ValueOf(&m).Elem(), reflect.ValueOf(other)
	for i := range own.NumField() {
		if own.Field(i).IsZero() {
			own.Field(i).Set(spare.Field(i))
		}
	}
	return m
}

// SiteVideo is a video on a site, as a sidecar describes it. A crawler's item is
// that very video if the two share a key. Neither a page nor a site's own id is
// enough for that: a page may hold several videos, and two sites may share an id.
type SiteVideo struct {
	// SourceIDs name the site too, as "youtube abc123" does.
	SourceIDs []string
	// ID is the site's own.
	ID    string
	Title string
	Page  string
	// OwnsPage says that the page is known to be this video's alone.
	OwnsPage bool
	// Links lead to its file.
	Links []string
}

// Keys returns the video's keys. They are hashes, since a link may hold a secret.
func (v SiteVideo) Keys() []string {
	var keys siteKeys
	for _, id := range v.SourceIDs {
		keys.add("source id", id)
	}
	keys.add("page and id", plainLink(v.Page), v.ID)
	if v.OwnsPage {
		keys.add("page and title", plainLink(v.Page), v.Title)
	}
	for _, link := range v.Links {
		keys.add("link", plainLink(link))
		keys.add("link and title", plainLink(link), v.Title)
	}
	return keys
}

// SiteKeys returns the keys to look for among those of [SiteVideo.Keys].
func (i Item) SiteKeys() []string {
	var keys siteKeys
	keys.add("source id", i.SeenID())
	keys.add("page and id", plainLink(i.DetailURL), i.SeenID())
	keys.add("page and title", plainLink(i.DetailURL), i.Title)
	keys.add("link and title", plainLink(i.MediaURL), i.Title)
	// A crawler that has ids of its own may give one link, such as latest.mp4, to many videos.
	if madeUpID.MatchString(i.SeenID()) {
		keys.add("link", plainLink(i.MediaURL))
	}
	return keys
}

// madeUpID matches the ids that reelin makes of a link, for an item that has none.
var madeUpID = regexp.MustCompile(`^url-[0-9a-f]{24}$|-[0-9a-f]{12}$`)

type siteKeys []string

// add does nothing if a part is unknown.
func (k *siteKeys) add(kind string, parts ...string) {
	for _, part := range parts {
		if part == "" {
			return
		}
	}
	*k = append(*k, digest(kind+"\x00"+strings.Join(parts, "\x00")))
}

// plainLink drops what two spellings of one address differ in.
func plainLink(link string) string {
	_, address, _ := strings.Cut(unsigned(link), "://")
	return strings.TrimSuffix(strings.TrimPrefix(address, "www."), "/")
}
