package finder

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxSources = 32
	// unknownHeight ranks a source that says nothing of its size: below any that
	// states a height, but above one that calls itself low.
	unknownHeight = 0
	lowHeight     = -1
	// topHeight ranks an original, and a playlist, which is taken to offer the best.
	topHeight = 1 << 20
)

// A source is one URL of a video.
type source struct {
	url string
	size
}

// A size is what a page says of how good a source is. Zero means nothing.
type size struct {
	height  int
	bitrate int
	bytes   int
}

var (
	heightLabel  = regexp.MustCompile(`(?i)(?:\b|_)(?:(\d{3,4})p|\d{3,4} ?[x×] ?(\d{3,4}))`)
	bitrateLabel = regexp.MustCompile(`(?i)(?:\b|_)(\d{3,5}) ?k(?:bps|bit|b/s)?(?:\b|_)`)
	bytesLabel   = regexp.MustCompile(`(?i)\b(\d+(?:[.,]\d+)?) ?([kmg])i?b\b`)

	usualHeights = []int{144, 180, 240, 270, 288, 360, 480, 540, 576, 720, 1080, 1440, 2160, 4320}
	// namedHeights are in the order in which they count: "full hd" is not "hd".
	namedHeights = []struct {
		words  []string
		height int
	}{
		{[]string{"8k"}, 4320}, {[]string{"4k", "uhd", "ultra"}, 2160}, {[]string{"2k", "qhd"}, 1440}, {[]string{"fhd", "fullhd"}, 1080},
		{[]string{"hd", "hq", "high", "large"}, 720}, {[]string{"medium", "med"}, 480},
		{[]string{"sd", "lq", "low", "small", "mobile"}, lowHeight},
	}
)

// sizeOf reads the size that a player's or a link's labels state.
func sizeOf(labels ...string) (s size) {
	for _, label := range labels {
		if label == "" {
			continue
		}
		s.height = cmp.Or(s.height, heightIn(label), number(label))
		if s.height == 0 && slices.Contains(words(label), "original") {
			s.height = topHeight
		}
		if m := bitrateLabel.FindStringSubmatch(label); m != nil {
			s.bitrate = cmp.Or(s.bitrate, number(m[1]))
		}
		if m := bytesLabel.FindStringSubmatch(label); m != nil {
			amount, _ := strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1), 64)
			unit := 1 << (10 * (1 + strings.Index("kmg", strings.ToLower(m[2]))))
			s.bytes = cmp.Or(s.bytes, int(amount*float64(unit)))
		}
	}
	return s
}

// measured returns the size of a picture, of which one side may be unknown.
func measured(width, height string) size {
	w, h := number(width), number(height)
	switch {
	case h == 0:
		return size{height: w * 9 / 16}
	case w == 0:
		return size{height: h}
	}
	return size{height: min(w, h)} // "720p" is the short side of an upright picture too.
}

func (s size) or(other size) size {
	return size{cmp.Or(s.height, other.height), cmp.Or(s.bitrate, other.bitrate), cmp.Or(s.bytes, other.bytes)}
}

// newSource returns a source whose URL fills in what is not stated of its size.
func newSource(link string, stated size) source {
	file := pathOf(link)
	folder, name := path.Split(file)
	named := size{height: cmp.Or(heightIn(name), heightIn(path.Base(folder)))}
	if m := heightLabel.FindStringSubmatch(file); m != nil {
		named.height = number(m[1] + m[2])
	}
	if m := bitrateLabel.FindStringSubmatch(file); m != nil {
		named.bitrate = number(m[1])
	}
	return source{link, stated.or(named)}
}

// heightIn returns the height that a label or a file name states or implies.
func heightIn(label string) int {
	if m := heightLabel.FindStringSubmatch(label); m != nil {
		return number(m[1] + m[2])
	}
	said := words(strings.ReplaceAll(strings.ToLower(label), "full hd", "fullhd"))
	for _, word := range said {
		if slices.Contains(usualHeights, number(word)) {
			return number(word)
		}
	}
	for _, named := range namedHeights {
		if slices.ContainsFunc(said, func(word string) bool { return slices.Contains(named.words, word) }) {
			return named.height
		}
	}
	return 0
}

// number returns the positive number that text is, or 0.
func number(text string) int {
	whole, _, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(text), "px"), ".")
	n, err := strconv.ParseUint(whole, 10, 48)
	if err != nil {
		return 0
	}
	return int(n)
}

// rank returns the URLs, the best first, and otherwise in their order.
func rank(sources []source) []string {
	var distinct []source
	index := map[string]int{}
	for _, s := range sources {
		if i, repeated := index[s.url]; repeated {
			distinct[i].size = distinct[i].or(s.size)
			continue
		}
		index[s.url] = len(distinct)
		distinct = append(distinct, s)
	}
	labelled := slices.ContainsFunc(distinct, func(s source) bool { return s.size != size{} })
	// A height says nothing against a source that has only a bitrate or a length.
	allHave := func(measure func(source) int) bool {
		return !slices.ContainsFunc(distinct, func(s source) bool { return measure(s) == 0 && !isPlaylist(s.url) })
	}
	byHeight := allHave(func(s source) int { return s.height }) ||
		!allHave(func(s source) int { return s.bitrate }) && !allHave(func(s source) int { return s.bytes })
	height := func(s source) int {
		switch {
		case labelled && s.size == size{} && isPlaylist(s.url):
			return topHeight
		case byHeight:
			return s.height
		}
		return unknownHeight
	}
	slices.SortStableFunc(distinct, func(a, b source) int {
		return cmp.Or(height(b)-height(a), b.bitrate-a.bitrate, b.bytes-a.bytes)
	})
	var urls []string
	for _, s := range distinct[:min(len(distinct), maxSources)] {
		urls = append(urls, s.url)
	}
	return urls
}
