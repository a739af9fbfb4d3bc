package finder

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// longReadBytes is the text, outside links, of a page that is there to be read:
// about three paragraphs.
const longReadBytes = 1500

// choose returns the page's own videos, and the others.
func (r *reader) choose() (own []*find, left []Left) {
	r.claimDeclared()
	var doubtful []*find
	for _, f := range r.list {
		switch {
		case f.vouched && f.place <= inBackdrop:
			own = append(own, f)
		case f.place == inContent && !f.loop && f.kind < requested:
			own = append(own, f)
		case f.place <= atEdge:
			doubtful = append(doubtful, f)
		}
	}
	own, joined := unite(own)
	own = append(own, r.chooseDoubtful(own, doubtful)...)
	own = r.withoutCompany(own)

	taken := map[*find]bool{}
	for _, f := range slices.Concat(own, joined) {
		taken[f] = true
	}
	own = own[:0]
	for _, f := range r.list {
		switch {
		case slices.Contains(joined, f):
		case taken[f]:
			own = append(own, f)
		case f.loop:
			left = append(left, Left{f.sources[0].url, reasons[max(f.place, inBackdrop)]})
		default:
			left = append(left, Left{f.sources[0].url, reasons[f.place]})
		}
	}
	return own, left
}

// claimDeclared gives a declaration that has no file to the video of its title.
func (r *reader) claimDeclared() {
	byTitle := map[string]*find{}
	for _, f := range r.unsourced {
		if f.kind == declared && f.Title != "" {
			byTitle[titleKey(f.Title)] = f
		}
	}
	for _, f := range r.list {
		if declaration := byTitle[titleKey(f.Title)]; declaration != nil && !f.vouched {
			f.Video, f.vouched = declaration.Or(f.Video), true
		}
	}
}

func titleKey(title string) string { return strings.Join(words(title), " ") }

// chooseDoubtful weighs the finds that are not the page's own on their face.
// Each kind counts only for want of a better one.
func (r *reader) chooseDoubtful(own, doubtful []*find) (chosen []*find) {
	var requests, loose, loops, downloads, showcased []*find
	for _, f := range doubtful {
		switch {
		case f.place == atEdge && f.kind == linked:
			downloads = append(downloads, f)
		case f.place == atEdge, f.place == inShowcase && (f.loop || f.kind >= requested):
		case f.place == inShowcase:
			showcased = append(showcased, f)
		case f.loop:
			loops = append(loops, f)
		case f.kind == requested:
			requests = append(requests, f)
		default:
			loose = append(loose, f)
		}
	}
	if len(own) == 0 || slices.ContainsFunc(r.unsourced, isEmptyPlayer) {
		chosen = requests
	}
	if len(own) > 0 {
		chosen = append(chosen, playlistOf(own, loose)...)
	} else if len(chosen) == 0 {
		chosen = r.chooseLoose(loose)
	}
	found := len(own) + len(chosen)
	switch {
	case found > 1 && len(showcased) > 0 && !r.isLongRead():
		return append(chosen, showcased...) // one more shelf of a gallery
	case found > 0, len(loops)+len(downloads)+len(showcased) == 0, r.showsPlayer():
		return chosen
	}
	if chosen = r.chooseLoops(loops); len(chosen) > 0 || r.isLongRead() {
		return chosen
	}
	return append(downloads, showcased...)
}

func isEmptyPlayer(f *find) bool { return f.kind == player && f.place == inContent }

// showsPlayer reports whether the page's video is in a frame.
func (r *reader) showsPlayer() bool {
	players, _ := r.sortFrames()
	return len(players) > 0 || len(r.embeds) > 0
}

// chooseLoops returns the silent loops that are what a page is about.
func (r *reader) chooseLoops(loops []*find) []*find {
	_, frames := r.sortFrames()
	mayBeFramed := slices.ContainsFunc(frames, func(f frame) bool { return hostOf(f.url) != r.page.Host() })
	isListing := IsListing(r.page.URL) || AddressOf(r.page.URL).IsCollection()
	if len(loops) == 1 && !isListing && !mayBeFramed && r.isUnderHeading(loops[0].node) {
		return loops
	}
	return slices.DeleteFunc(loops, func(f *find) bool { return closest(f.node, "figure", "article") == nil })
}

// isUnderHeading reports whether n comes after the page's heading, if it has one.
// What comes before belongs to the site.
func (d *document) isUnderHeading(n *html.Node) bool {
	return slices.Index(d.elements, n) > slices.Index(d.elements, d.heading)
}

// playlistOf returns the rest of a script's list, of which a player shows one entry.
func playlistOf(own, loose []*find) []*find {
	playing := map[*literal]bool{}
	for _, f := range own {
		playing[f.list] = f.list != nil && f.kind == player && !f.vouched
	}
	return slices.DeleteFunc(loose, func(f *find) bool { return !playing[f.list] })
}

// chooseLoose picks among URLs that merely occur in scripts, on a page that has
// no better evidence.
func (r *reader) chooseLoose(loose []*find) []*find {
	if len(loose) == 0 {
		return nil
	}
	holders := r.placeholders()
	if tied := r.tiedToPage(loose, holders); len(tied) > 0 {
		return tied
	}
	single := slices.DeleteFunc(slices.Clone(loose), func(f *find) bool { return f.list != nil })
	playlist := slices.DeleteFunc(slices.Clone(loose), func(f *find) bool { return f.list == nil || !strings.EqualFold(lastName(f.list.key), "playlist") })
	switch {
	case r.showsPlayer():
		return nil
	case len(holders) > 0 && len(playlist) > 0 && !r.isLongRead():
		return playlist
	case len(holders) > 0 && len(single) == 1 && !r.isLongRead():
		return single // The lists are of other videos.
	case len(loose) == 1 && (len(holders) > 0 || !r.isLongRead()):
		return loose
	case r.isLongRead(), r.isArticle():
		return nil
	}
	return loose
}

var placeholderWords = setOf(`player jwplayer flowplayer video`)

// placeholders returns the elements in the content that wait for a player.
func (r *reader) placeholders() (holders []*html.Node) {
	for _, n := range r.elements {
		waits := isPlayer(n) || hasAttr(n, "data-video-id") || is(n, "div", "figure") && isNamed(n, placeholderWords) && len(text(n)) < maxLabelBytes
		if waits && r.placeOf(n) == inContent && closest(n, "a") == nil {
			holders = append(holders, n)
		}
	}
	return holders
}

// minIDBytes is the length of a number or a code that does not recur by chance.
const minIDBytes = 5

// tiedToPage returns the clips that the page itself points to: by their title or
// picture, or by an id in its URL or in a placeholder.
func (r *reader) tiedToPage(clips []*find, holders []*html.Node) (tied []*find) {
	ids := wordSet{}
	note := func(value string) {
		ids[strings.ToLower(value)] = true
		for _, word := range words(value) {
			ids[word] = ids[word] || isID(word)
		}
	}
	_, target, _ := strings.Cut(PageKey(r.page.URL), "/")
	note(target)
	note(stem(pathOf(r.page.URL)))
	for _, n := range holders {
		for _, a := range n.Attr {
			if a.Key == "id" || strings.HasSuffix(a.Key, "id") || a.Key == "data-video" {
				note(a.Val)
			}
		}
	}
	// What several clips have in their URLs, such as an account, names none of them.
	uses := map[string]int{}
	for _, f := range clips {
		for _, id := range idsOf(f) {
			uses[id]++
		}
	}
	picture := r.openGraph().Thumbnail
	for _, f := range clips {
		named := slices.ContainsFunc(idsOf(f), func(id string) bool { return ids[id] && uses[id] == 1 })
		if named || r.isPageTitle(f.Title) || picture != "" && f.Thumbnail == picture {
			tied = append(tied, f)
		}
	}
	if len(tied) > 0 {
		return tied
	}
	captions := r.captions()
	return slices.DeleteFunc(slices.Clone(clips), func(f *find) bool { return f.Title == "" || !captions[titleKey(f.Title)] })
}

func isID(word string) bool {
	return len(word) >= minIDBytes && strings.ContainsAny(word, "0123456789")
}

func idsOf(f *find) []string {
	ids := slices.DeleteFunc(tellingWords(strings.ToLower(pathOf(f.sources[0].url))), func(word string) bool { return !isID(word) })
	if f.id != "" {
		ids = append(ids, strings.ToLower(f.id))
		ids = append(ids, slices.DeleteFunc(words(f.id), func(word string) bool { return !isID(word) })...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// captions returns the short texts in the content that are no links.
func (r *reader) captions() wordSet {
	shown := wordSet{}
	r.eachText(func(n *html.Node) bool {
		if len(n.Data) < maxLabelBytes && r.placeOf(n.Parent) == inContent {
			shown[titleKey(n.Data)] = true
		}
		return true
	})
	return shown
}

// eachText visits the texts that the page shows outside links, until visit says false.
func (d *document) eachText(visit func(*html.Node) bool) {
	var walk func(*html.Node) bool
	walk = func(n *html.Node) bool {
		for child := range n.ChildNodes() {
			switch {
			case isBlank(child), showsNoText(child), is(child, "a", "nav", "footer", "aside"):
			case child.Type == html.TextNode && !visit(child), !walk(child):
				return false
			}
		}
		return true
	}
	for _, body := range d.byTag["body"] {
		walk(body)
	}
}

// isLongRead reports whether the page has enough text to exist without a video.
func (d *document) isLongRead() bool {
	length := 0
	d.eachText(func(n *html.Node) bool {
		length += len(strings.TrimSpace(n.Data))
		return length < longReadBytes
	})
	return length >= longReadBytes
}

func (r *reader) isArticle() bool {
	return r.meta("og:type") == "article" || r.articleDate != "" || len(r.byTag["article"]) == 1 && firstOf(r.byTag["article"][0], "p") != nil
}

// withoutCompany narrows a video's own page down to that video: the rest of its
// playlist, and videos that have pages of their own, are only offered with it.
func (r *reader) withoutCompany(own []*find) []*find {
	var subject *find
	for _, f := range own {
		if f.Page != r.page.URL && !r.isPageTitle(f.Title) {
			continue
		}
		if subject != nil {
			return own
		}
		subject = f
	}
	if subject == nil {
		return own
	}
	return slices.DeleteFunc(own, func(f *find) bool {
		offered := f.kind == declared && f.Page != "" || f.kind >= configured && f.list != nil && f.list == subject.list
		if f != subject && offered {
			f.place = inRelated
		}
		return f != subject && offered
	})
}
