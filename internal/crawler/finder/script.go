package finder

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"github.com/reelin-dev/reelin/spider"
)

// A setting is where a literal stands.
type setting struct {
	// node is the element that the literal is about, if that is known.
	node  *html.Node
	place place
	// inPlayer says that a player is given the literal as what to play.
	inPlayer bool
	depth    int
}

var (
	// playerCall matches a function that makes a player or gives it something to play.
	playerCall = regexp.MustCompile(`(?i)(player(js)?|videojs|plyr|(load|attach)source|\.setup)$|` +
		`(player|videojs|plyr).*\.(src|updateSrc|source|load|init(ialize)?|playlist)$`)
	// playerProperty matches an assignment such as player.source = ….
	playerProperty = regexp.MustCompile(`(?i)(player|plyr)\w*\.(src|source)$`)

	// setupWords make up the keys on the way from a player's options to its files.
	setupWords = setOf(`data config configuration options opts settings setup params props item items attrs vars flashvars
		playlist clip clips js plyr jw jwplayer videojs load init initialize attach set new lazy value`)
	// formatWords, with those of [plainWord], make up the keys of one video's files.
	formatWords = setOf(`data src url urls uri href path sources alt fallback set content playback progressive ogg apple desktop
		quality qualities medium small large max min full best res renditions formats variants encodings h264 html5 streaming`)
	previewWords = setOf(`preview previews hover thumb thumbs thumbnail thumbnails animated placeholder blank bumper slate`)
)

// lastName returns "src" for player.src.
func lastName(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

// isMadeOf reports whether a key has no word beyond the sets and the sizes.
func isMadeOf(key string, sets ...wordSet) bool {
	return !slices.ContainsFunc(nameWords(lastName(key)), func(word string) bool {
		known := slices.ContainsFunc(sets, func(set wordSet) bool { return set[word] })
		return !known && !plainWord.MatchString(word) && !slices.Contains(usualHeights, number(word))
	})
}

func placeOfKey(key string) place {
	if key == "" {
		return inContent
	}
	said := nameWords(key)
	switch {
	case previewWords.hasAny(said):
		return inPreview
	case backdropWords.hasAny(said):
		return inBackdrop
	case len(said) == 1 && said[0] == "next":
		return inRelated
	}
	return placeOfWords(said)
}

// enter returns the setting of an item.
func (r *reader) enter(at setting, item *literal) setting {
	at.depth++
	at.place = max(at.place, placeOfKey(item.key))
	switch {
	case item.isPlayerCall:
		at.inPlayer = true
		if target := r.byID[strings.TrimPrefix(item.subject, "#")]; target != nil {
			at.node, at.place = target, max(at.place, r.placeOf(target))
		}
	case at.inPlayer:
		at.inPlayer = isMadeOf(item.key, setupWords, formatWords)
	case strings.Contains(item.key, "."):
		at.inPlayer = playerProperty.MatchString(item.key)
	}
	return at
}

func (r *reader) readScripts() {
	for _, n := range r.byTag["script"] {
		if isLinkedData(n) || !mediaHints.areIn(code(n)) {
			continue
		}
		at := setting{place: r.placeOf(n)}
		if at.place == atEdge {
			at.place = inContent // Any script may stand in the footer.
		}
		clips := r.clipsIn(parseLiterals(code(n)), at)
		// A script in the midst of the text, about one video, is there to show it.
		if main := soleIn(clips, inContent); main != nil && main.node == nil && closest(n, "article", "figure") != nil {
			main.kind, main.node = configured, n
		}
		for _, clip := range clips {
			r.mention(clip)
		}
	}
}

// readPlaylistData reads the JSON that a player loads its playlist from.
func readPlaylistData(p *spider.Page) Result {
	r := &reader{document: newDocument(p)}
	for _, clip := range r.clipsIn(parseLiterals(p.Text()), setting{inPlayer: true}) {
		r.mention(clip)
	}
	return r.result()
}

// readAttributes reads what elements hold for a script to play.
func (r *reader) readAttributes() {
	for _, n := range r.elements {
		if isPlayer(n) || is(n, "source", "track", "meta", "iframe") {
			continue
		}
		for _, clip := range r.clipsInAttributes(n) {
			if isNamed(n, backdropWords) {
				clip.place = max(clip.place, inBackdrop)
			}
			// A card plays its clip under the pointer, and leads to the video.
			target := resolve(r.page, attr(closest(n, "a"), "href"))
			if target != "" && target != r.page.URL && !IsLink(target) {
				clip.place = max(clip.place, inPreview)
			}
			r.mention(clip)
		}
	}
}

// clipsInAttributes reads an element's attributes as the keys of one object.
func (r *reader) clipsInAttributes(n *html.Node) []*find {
	custom := strings.Contains(n.Data, "-")
	var object literal
	promising := custom && isPlayer(n)
	for _, a := range n.Attr {
		key, isData := strings.CutPrefix(a.Key, "data-")
		switch {
		case a.Key == "flashvars", a.Key == "value" && strings.EqualFold(attr(n, "name"), "flashvars"):
			object.items = append(object.items, queryOf(a.Val).items...)
		case a.Key == "onclick":
			object.items = append(object.items, parseLiterals(a.Val).items...)
		case a.Key == "value" && is(n, "param", "option", "input"):
			object.items = append(object.items, &literal{key: attr(n, "name", "id"), text: a.Val})
		case isData || custom && a.Key != "class":
			object.items = append(object.items, &literal{key: key, text: a.Val})
		default:
			continue
		}
		promising = promising || mayHoldLink(a.Val) || isData && containsAny(key, []string{"video", "hls", "mp4", "dash"})
	}
	if !promising {
		return nil
	}
	object.bracket = '{'
	at := setting{node: n, place: r.placeOf(n), inPlayer: isPlayer(n) || isNamed(n, playerNames)}
	clips := r.clipsIn(&object, at)
	// An element that names one video is there to show it.
	if main := soleIn(clips, at.place); main != nil {
		main.kind = configured
	}
	return clips
}

var playerNames = setOf(`player jwplayer flowplayer plyr videojs`)

// mayHoldLink is a quick test of whether a text is worth a closer look.
func mayHoldLink(text string) bool {
	return len(text) > len(".mp4") && (mediaHints.areIn(text) || base64Start.MatchString(text))
}

// soleIn returns the one clip that is in no worse a place than p, or nil.
func soleIn(clips []*find, p place) (sole *find) {
	for _, clip := range clips {
		if clip.place > p {
			continue
		}
		if sole != nil {
			return nil
		}
		sole = clip
	}
	return sole
}

// clipsIn returns the videos that an object, an array or a call names.
func (r *reader) clipsIn(l *literal, at setting) []*find {
	if at.depth > maxLiteralDepth {
		return nil
	}
	var parts []part
	facts := sync.OnceValue(func() fileFacts { return factsOf(l) })
	for _, item := range l.items {
		var clips []*find
		if item.bracket != 0 {
			clips = r.clipsIn(item, r.enter(at, item))
		} else if len(item.text) > 1 && !item.partial {
			clips = r.clipsInText(item, l, facts, at)
		}
		if len(clips) > 0 {
			parts = append(parts, part{item.key, clips})
		}
	}
	clips := joinVariants(l, parts, at)
	if main := soleIn(clips, at.place); main != nil && l.bracket == '{' {
		r.describeClip(main, l)
	}
	if l.bracket == '[' && len(clips) > 1 {
		for _, clip := range clips {
			clip.list = cmp.Or(clip.list, l)
		}
	}
	return clips
}

var (
	// sizeList matches the entries of "[360p]/a.mp4,[720p]/b.mp4".
	sizeList = regexp.MustCompile(`(?:^|,)\[(\d{3,4}p?)\]([^,]+)`)
	// variables matches a query that has an encoded URL: file=%2Fa.mp4&….
	variables = regexp.MustCompile(`^\w+=[^/?\s]*%2[fF][^/?\s]*$`)
)

// clipsInText returns the video that a text is the URL of, or those in the JSON
// or the markup that it holds.
func (r *reader) clipsInText(item, parent *literal, facts func() fileFacts, at setting) []*find {
	ref := decodeLink(item.text)
	if sizes := sizeList.FindAllStringSubmatch(ref, maxSources); at.inPlayer && sizes != nil {
		object := &literal{bracket: '{'}
		for _, m := range sizes {
			object.items = append(object.items, &literal{key: "file " + m[1], text: m[2]})
		}
		return r.clipsIn(object, r.enter(at, item))
	}
	if strings.ContainsAny(ref, `"{<`) || strings.HasPrefix(ref, "[") {
		if !mediaHints.areIn(ref) && !at.inPlayer {
			return nil
		}
		inner := parseLiterals(ref)
		if len(inner.items) == 1 && inner.items[0].key == "" {
			inner = inner.items[0]
		}
		inner.key = item.key
		return r.clipsIn(inner, r.enter(at, item))
	}
	if variables.MatchString(ref) {
		return r.clipsIn(queryOf(ref), r.enter(at, item))
	}
	if !strings.Contains(ref, "/") && !videoExtension.MatchString(pathOf(ref)) && item.key != "file" {
		return nil
	}
	at = r.enter(at, item)
	key := cmp.Or(item.key, parent.key)
	if parent.isPlayerCall && item.key == "" && !strings.HasPrefix(ref, "#") {
		key = "src"
	}
	if !IsLink(ref) && strings.Contains(ref, "?") {
		ref = cmp.Or(linkInQuery(resolve(r.page, ref)), ref)
	}
	switch {
	case isFileRef(ref, key, facts, at):
	case at.inPlayer && at.place == inContent && (key == "playlist" || isPlayerPage(ref) && isMadeOf(key, formatWords)):
		r.frames = append(r.frames, frame{url: resolve(r.page, ref), node: at.node, player: true})
		return nil
	default:
		return nil
	}
	stated := size{height: heightIn(strings.Join(nameWords(lastName(cmp.Or(item.key, parent.key))), " "))}.or(facts().size)
	clip := &find{kind: scripted, node: at.node, place: at.place, sized: stated != size{}, sources: r.source(ref, stated)}
	if at.inPlayer {
		clip.kind = configured
	}
	if len(clip.sources) == 0 {
		return nil
	}
	return []*find{clip}
}

// fileFacts are what an object says of the file that it names.
type fileFacts struct {
	size
	// isVideo and isOther say that its type is a video's, or plainly is not.
	isVideo, isOther bool
}

var (
	formatNames = setOf(`mp4 webm hls dash m3u8 mpd`)
	// fileKeys are the last words of keys that hold a file's address.
	fileKeys = setOf(`file src source sources url`)
	nameKeys = setOf(`name filename title label download alt id`)
)

func factsOf(object *literal) fileFacts {
	kind := strings.ToLower(object.get("type", "mimeType", "mime_type", "mime", "contentType", "content_type", "format"))
	facts := fileFacts{isVideo: IsType(kind) || formatNames[kind]}
	facts.isOther = !facts.isVideo && (strings.HasPrefix(kind, "audio") || strings.HasPrefix(kind, "image/") || strings.HasPrefix(kind, "text/"))
	facts.size = measured(object.get("width", "w"), object.get("height", "h"))
	for _, key := range []string{"label", "quality", "res", "resolution", "definition", "rendition", "name", "title"} {
		if label := object.get(key); !isTitle(label) || key != "name" && key != "title" {
			facts.size = facts.or(sizeOf(label))
		}
	}
	// To Plyr, size is a height.
	if n := number(object.get("size")); slices.Contains(usualHeights, n) {
		facts.height = cmp.Or(facts.height, n)
	} else {
		facts.bytes = cmp.Or(n, number(object.get("filesize", "file_size", "bytes")), facts.bytes)
	}
	facts.bitrate = cmp.Or(number(object.get("bitrate", "bit_rate", "bandwidth", "avg_bitrate")), facts.bitrate)
	return facts
}

// isFileRef reports whether a text is the address of a video file or a playlist.
func isFileRef(ref, key string, facts func() fileFacts, at setting) bool {
	said := nameWords(lastName(key))
	name := ""
	if len(said) > 0 {
		name = said[len(said)-1]
	}
	if IsLink(ref) {
		// A bare "clip.mp4" is more often a name to save under than a URL.
		located := strings.Contains(ref, "/") || isPlaylist(ref) || !nameKeys[name] && (at.inPlayer || at.node != nil || name == "src" || facts().isVideo)
		isProse := strings.Contains(ref, " ") && !fileKeys[name] && !strings.HasPrefix(ref, "/") && !strings.HasPrefix(ref, "http")
		return located && !isProse && stem(pathOf(ref)) != "" && !facts().isOther
	}
	if !mayBeFile(ref) || IsType(ref) || !fileKeys[name] && !formatNames[name] || !isMadeOf(key, formatWords, setupWords) || facts().isOther {
		return false
	}
	// With no extension it needs a type, or a key that players use for files alone.
	mayBePage := name != "file" && (strings.HasSuffix(ref, "/") || name == "url" && key != "url" && at.node == nil)
	forPlayer := at.inPlayer && !mayBePage
	return forPlayer || facts().isVideo || formatNames.hasAny(said) || name == "file" && facts().height != 0
}
