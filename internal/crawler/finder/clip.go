package finder

import (
	"cmp"
	"html"
	"slices"
	"strings"
)

// A part is an item of a literal, with the videos that it names.
type part struct {
	key   string
	clips []*find
}

var (
	// variantKeys name a list of one video's files, and playlistKeys one of videos.
	variantKeys = setOf(`sources src source renditions formats qualities quality variants encodings flavors levels bitrates resolutions`)
	// fileListKeys may name either.
	fileListKeys = setOf(`files assets streams urls`)
	playlistKeys = setOf(`playlist items episodes clips entries`)
)

// joinVariants returns the videos of a literal's parts, with the sizes and
// formats of one video as one.
func joinVariants(l *literal, parts []part, at setting) (clips []*find) {
	var variants []part
	for _, p := range parts {
		clips = append(clips, p.clips...)
		if main := soleIn(p.clips, at.place); main != nil && (l.bracket == '[' || p.key != "" && isMadeOf(p.key, formatWords)) {
			variants = append(variants, part{p.key, []*find{main}})
		}
	}
	if len(variants) < 2 || len(variants) > 2*maxSources || !areVariants(l, variants, at) {
		return clips
	}
	whole := variants[0].clips[0]
	for _, p := range variants[1:] {
		other := p.clips[0]
		whole.sources = append(whole.sources, other.sources...)
		whole.Video = whole.Or(other.Video)
		whole.kind = min(whole.kind, other.kind)
		clips = slices.DeleteFunc(clips, func(clip *find) bool { return clip == other })
	}
	return clips
}

// areVariants reports whether parts, of one video each, are all the same video.
func areVariants(l *literal, parts []part, at setting) bool {
	type look struct {
		size
		extension string
	}
	var said Video
	keys, looks, sized := map[string]bool{}, map[look]bool{}, false
	for _, p := range parts {
		clip := p.clips[0]
		if said = said.Or(clip.Video); differ(said.Title, clip.Title) || differ(said.Thumbnail, clip.Thumbnail) {
			return false
		}
		keys[p.key] = true
		looks[look{clip.sources[0].size, extension(clip.sources[0].url)}] = true
		sized = sized || clip.sized
	}
	distinct := len(looks) == len(parts)
	switch name := nameWords(lastName(l.key)); {
	case l.bracket != '[':
		return len(keys) == len(parts) // {hls: …, mp4: …}, {"360": …, "720": …}
	case playlistKeys.hasAny(name):
		return false
	case variantKeys.hasAny(name):
		return at.inPlayer || sized || distinct
	case fileListKeys.hasAny(name):
		return sized && len(looks) > 1
	}
	return distinct && (sized || at.inPlayer)
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// maxNameLevels is how far above its file a video's "name" may stand. Further up
// it is the name of something else.
const maxNameLevels = 2

// describeClip adds what an object says of the one video in it.
func (r *reader) describeClip(clip *find, object *literal) {
	title := firstTitle(object.get("title"), object.get("headline"), object.get("videoTitle", "video_title", "video-title"))
	if clip.levels++; title == "" && clip.levels <= maxNameLevels {
		title = firstTitle(object.get("name"))
	}
	said := Video{
		Title:       html.UnescapeString(title),
		Thumbnail:   r.address(object.get("poster", "image", "thumbnail", "thumbnailUrl", "thumbnail_url", "thumb", "pic", "cover")),
		Description: html.UnescapeString(object.get("description")),
		Published:   object.get("pubdate", "uploadDate", "upload_date", "datePublished", "publishedAt", "published_at", "published"),
	}
	for _, item := range object.items {
		if trackKeys[strings.ToLower(item.key)] {
			r.readTracks(&said, item)
		}
	}
	clip.Video = clip.Or(said)
	clip.loop = clip.loop || object.get("controls") == "false" && object.get("loop", "repeat") == "true"
	clip.id = cmp.Or(clip.id, object.get("id", "videoId", "video_id", "mediaid", "uuid", "slug"))
}

// address resolves a text that is plainly a URL, and no id.
func (r *reader) address(ref string) string {
	if !strings.ContainsAny(ref, "/.") {
		return ""
	}
	return resolve(r.page, ref)
}

var trackKeys = setOf(`tracks texttracks captions subtitles subtitle`)

// readTracks reads a player's text tracks: a list of them, or one.
func (r *reader) readTracks(v *Video, tracks *literal) {
	for _, track := range append([]*literal{tracks}, tracks.items...) {
		if ref := track.get("file", "src", "url"); !IsLink(ref) {
			r.addTrack(v, r.address(ref), track.get("kind"), track.get("srclang", "language", "lang"), track.get("label"))
		}
	}
}
