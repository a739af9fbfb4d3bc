package manifest

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Choice is one way to get a master playlist's video.
type Choice struct {
	Video *url.URL
	// Audio is nil unless the sound has a playlist of its own.
	Audio *url.URL
}

type variant struct {
	quality
	url        *url.URL
	soundGroup string
	soundOnly  bool
}

// sound is an audio rendition. Without a URL it is inside the variant.
type sound struct {
	url   *url.URL
	group string
	rank  int
}

// IsMaster reports whether p lists other playlists.
func (p *Playlist) IsMaster() bool { return len(p.variants) > 0 }

// Choices lists a master playlist's variants that have a picture, best first.
// A maxHeight of zero sets no limit.
func (p *Playlist) Choices(maxHeight int) []Choice {
	const maxChoices = 8
	variants := slices.DeleteFunc(slices.Clone(p.variants), func(v variant) bool { return v.soundOnly })
	if len(variants) == 0 {
		variants = slices.Clone(p.variants) // CODECS may be wrong; the segments will tell
	}
	byPreference(variants, maxHeight, func(v variant) quality { return v.quality })
	var choices []Choice
	for _, v := range variants[:min(len(variants), maxChoices)] {
		choices = append(choices, Choice{Video: v.url, Audio: p.soundFor(v)})
	}
	return choices
}

func (p *Playlist) soundFor(v variant) *url.URL {
	// Some masters list audio renditions and forget to refer to them.
	linked := slices.ContainsFunc(p.variants, func(v variant) bool { return v.soundGroup != "" })
	sounds := slices.DeleteFunc(slices.Clone(p.sounds), func(s sound) bool { return linked && s.group != v.soundGroup })
	if len(sounds) == 0 {
		return nil
	}
	best := slices.MaxFunc(sounds, func(a, b sound) int { return cmp.Compare(a.rank, b.rank) })
	if best.url == nil || best.url.String() == v.url.String() {
		return nil
	}
	return best.url
}

var soundCodecs = regexp.MustCompile(`(?i)^(\s*(mp4a|ac-3|ec-3|ac-4|opus|flac|alac|mp3)[\w.]*\s*,?)+$`)

func newVariant(attrs map[string]string) *variant {
	width, height, _ := strings.Cut(strings.NewReplacer("X", "x", "*", "x", "×", "x").Replace(attrs["RESOLUTION"]), "x")
	v := &variant{soundGroup: attrs["AUDIO"]}
	v.width, v.height = int(number(width)), int(number(height))
	v.bandwidth = cmp.Or(number(attrs["BANDWIDTH"]), number(attrs["AVERAGE-BANDWIDTH"]))
	v.soundOnly = v.height == 0 && soundCodecs.MatchString(attrs["CODECS"])
	return v
}

func (p *hlsParser) addSound(attrs map[string]string) (err error) {
	if !strings.EqualFold(attrs["TYPE"], "AUDIO") {
		return nil
	}
	s := sound{group: attrs["GROUP-ID"]}
	if strings.EqualFold(attrs["DEFAULT"], "YES") {
		s.rank += 4
	}
	if !strings.Contains(attrs["CHARACTERISTICS"], "describes-video") {
		s.rank += 2
	}
	if strings.EqualFold(attrs["AUTOSELECT"], "YES") {
		s.rank++
	}
	if attrs["URI"] != "" {
		s.url, err = p.segment(p.base, attrs["URI"])
	}
	p.sounds = append(p.sounds, s)
	return err
}
