// Package protocol reads and writes the crawler script protocols, crawler.v1 to
// crawler.v3, and defines the items that every kind of crawler yields.
package protocol

// Item is one find, cleaned: its text is valid UTF-8 without U+0000, and its
// URLs are absolute. Its JSON form is stored in the items table.
type Item struct {
	SourceID string `json:"source_id"`
	Metadata
	MediaURL           string            `json:"media_url,omitempty"`
	MediaLocalFile     string            `json:"media_local_file,omitempty"`
	ThumbnailURL       string            `json:"thumbnail_url,omitempty"`
	ThumbnailLocalFile string            `json:"thumbnail_local_file,omitempty"`
	DurationSeconds    float64           `json:"duration_seconds,omitempty"`
	Headers            map[string]string `json:"headers,omitempty"`
	MediaHeaders       map[string]string `json:"media_headers,omitempty"`
	ThumbnailHeaders   map[string]string `json:"thumbnail_headers,omitempty"`
	// NoReferer keeps DetailURL from being sent as the Referer.
	NoReferer bool     `json:"no_referer,omitempty"`
	Masking   *Masking `json:"masking,omitempty"`

	// Audio takes the place of the sound at MediaURL. The first is the default.
	Audio     []Audio    `json:"audio,omitempty"`
	Subtitles []Subtitle `json:"subtitles,omitempty"`
	Chapters  []Chapter  `json:"chapters,omitempty"`

	// GuessedID says that the crawler gave no source id, so that another video
	// may have the same. Package identity deals with that before an item is queued.
	GuessedID bool `json:"guessed_id,omitempty"`

	// Own is set for a file that a scan found in one of the user's folders.
	Own *OwnFile `json:"own,omitempty"`
}
