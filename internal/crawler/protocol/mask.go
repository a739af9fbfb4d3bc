package protocol

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/reelin-dev/reelin/internal/secret"
)

// Masking marks an item whose id, links or headers hold a secret. The database
// removes it, with the headers, once the item needs no further download.
type Masking struct {
	// SeenID is the source id as the crawler gave it.
	SeenID string `json:"seen_id"`
	// Links are masked, and then take the place of the item's own.
	Links struct {
		MediaURL     string `json:"media_url,omitempty"`
		ThumbnailURL string `json:"thumbnail_url,omitempty"`
	} `json:"links"`
}

// SeenID returns the id that stands for the item on its crawler's seen list.
func (i Item) SeenID() string {
	if i.Masking != nil {
		return i.Masking.SeenID
	}
	return i.SourceID
}

// Masked returns the item with no secret in anything that is shown or that its
// video keeps. The links to download and their headers stay as they are.
func (i Item) Masked(mask *secret.Mask) Item {
	// A config may list the very videos to get. What names the item is no secret.
	mask = mask.Except(i.SourceID)
	masked := i.withText(func(text string) string {
		// A title may be made from a folder in the link, where a key could be.
		if strings.Contains(i.MediaURL, "/"+text+"/") {
			return mask.Content(text)
		}
		return mask.Except(text).Content(text)
	})
	if id := mask.Content(i.SourceID); id != i.SourceID {
		masked.SourceID = id + "~" + digest(i.SourceID)
	}
	masked.DetailURL = mask.Link(i.DetailURL)
	if masked.DetailURL != i.DetailURL {
		// The site still gets the real page as the Referer.
		masked.MediaHeaders = flatten(i.MediaHeader())
		masked.ThumbnailHeaders = flatten(i.ThumbnailHeader())
	}

	masking := Masking{SeenID: i.SeenID()}
	masking.Links.MediaURL = mask.Link(i.MediaURL)
	masking.Links.ThumbnailURL = mask.Link(i.ThumbnailURL)
	inLinks := masking.Links.MediaURL != i.MediaURL || masking.Links.ThumbnailURL != i.ThumbnailURL
	if inLinks || masked.SourceID != i.SourceID || masked.hasSecretHeader(mask) || masked.hasSecretTrack(mask) {
		masked.Masking = &masking
	}
	return masked
}

// Shown is [Item.Masked] for an item that will not be downloaded: its links are
// masked too, and it has no headers.
func (i Item) Shown(mask *secret.Mask) Item {
	i = i.Masked(mask)
	if i.Masking != nil {
		i.MediaURL, i.ThumbnailURL = i.Masking.Links.MediaURL, i.Masking.Links.ThumbnailURL
	}
	i.Masking, i.Headers, i.MediaHeaders, i.ThumbnailHeaders = nil, nil, nil, nil
	for n, a := range i.Audio { // Masked has copied the lists
		i.Audio[n].URL, i.Audio[n].Headers = mask.Link(a.URL), nil
	}
	for n, s := range i.Subtitles {
		i.Subtitles[n].URL, i.Subtitles[n].Headers = mask.Link(s.URL), nil
	}
	return i
}

// notText are the fields that withText leaves alone.
var notText = []string{"SourceID", "DetailURL", "MediaURL", "ThumbnailURL", "MediaLocalFile", "ThumbnailLocalFile", "URL", "LocalFile"}

// withText changes every other string, in lists and structs too, so that a new
// field is masked without being named here.
func (i Item) withText(change func(string) string) Item {
	changeText(reflect.ValueOf(&i).Elem(), change)
	return i
}

func changeText(v reflect.Value, change func(string) string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(change(v.String()))
	case reflect.Slice:
		if v.Len() > 0 { // the caller's item keeps its own
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			changeText(v.Index(i), change)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains(notText, field.Name) {
				changeText(value, change)
			}
		}
	}
}

func (i Item) hasSecretHeader(mask *secret.Mask) bool {
	return holdSecret(mask, i.Headers, i.MediaHeaders, i.ThumbnailHeaders)
}

func (i Item) hasSecretTrack(mask *secret.Mask) bool {
	return slices.ContainsFunc(i.Audio, func(a Audio) bool { return mask.Link(a.URL) != a.URL || holdSecret(mask, a.Headers) }) ||
		slices.ContainsFunc(i.Subtitles, func(s Subtitle) bool { return mask.Link(s.URL) != s.URL || holdSecret(mask, s.Headers) })
}

func holdSecret(mask *secret.Mask, sets ...map[string]string) bool {
	for _, headers := range sets {
		for value := range maps.Values(headers) {
			if mask.Message(value) != value {
				return true
			}
		}
	}
	return false
}

func flatten(header http.Header) map[string]string {
	flat := make(map[string]string, len(header))
	for name := range header {
		flat[name] = header.Get(name)
	}
	return flat
}

// MaskedSink returns a sink that masks all that it passes on to next.
func MaskedSink(next Sink, mask *secret.Mask) Sink { return maskedSink{next, mask} }

// maskedSink does not embed its sink, so a new method cannot pass unmasked.
type maskedSink struct {
	next Sink
	mask *secret.Mask
}

func (s maskedSink) Item(ctx context.Context, item Item) error {
	return s.next.Item(ctx, item.Masked(s.mask))
}

func (s maskedSink) Invalid(ctx context.Context, item Item, problem error) error {
	return s.next.Invalid(ctx, item.Masked(s.mask), s.mask.Error(problem))
}

func (s maskedSink) Progress(p Progress) {
	p.Message = s.mask.Message(p.Message)
	s.next.Progress(p)
}

func (s maskedSink) Log(line string) { s.next.Log(s.mask.Message(line)) }
