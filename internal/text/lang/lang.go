// Package lang gives a language one spelling, however a file or a site names it.
package lang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// Unknown is the tag that stands for no language in particular.
const Unknown = "und"

// maxBytes is longer than any language's name or tag.
const maxBytes = 64

// Tag returns the BCP 47 tag of a language: "de" for "ger", "deu", "German" and
// "Deutsch", and "pt-BR" for "pt_br". It returns "" for text that names none.
func Tag(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxBytes {
		return ""
	}
	if tag, named := byName()[strings.ToLower(text)]; named {
		return tag
	}
	// Sites add words of their own, as in "en-orig".
	parts := strings.Split(strings.ReplaceAll(text, "_", "-"), "-")
	for n := min(len(parts), 3); n > 0; n-- {
		if tag, ok := parse(strings.Join(parts[:n], "-")); ok {
			return tag.String()
		}
	}
	return ""
}

// parse accepts a language that has a name, with at most a script and a region.
func parse(text string) (language.Tag, bool) {
	tag, err := (language.Deprecated | language.Macro).Parse(text)
	if err != nil {
		return tag, false
	}
	base, script, region := tag.Raw()
	if slices.Contains(notLanguages, base.String()) || display.English.Languages().Name(base) == "" {
		return tag, false
	}
	if common, found := bibliographic[base.String()]; found {
		base = language.MustParseBase(common)
	}
	tag, err = language.Compose(base, script, region)
	return tag, err == nil
}

// notLanguages are codes that say nothing of use. On a track, "sdh" means
// subtitles for the deaf and hard of hearing, and not Southern Kurdish.
var notLanguages = []string{Unknown, "mul", "mis", "zxx", "sdh"}

// bibliographic has the codes of ISO 639-2/B, which Matroska uses, that differ from those of 639-2/T.
var bibliographic = map[string]string{
	"alb": "sq", "arm": "hy", "baq": "eu", "bur": "my", "chi": "zh", "cze": "cs", "dut": "nl", "fre": "fr", "geo": "ka", "ger": "de",
	"gre": "el", "ice": "is", "mac": "mk", "mao": "mi", "may": "ms", "per": "fa", "rum": "ro", "slo": "sk", "tib": "bo", "wel": "cy",
}

// byName has the common languages by their names in English and in themselves.
var byName = sync.OnceValue(func() map[string]string {
	const longestCode = 3 // "Ga" and "Ewe" are also other languages' codes
	names := map[string]string{}
	for _, tag := range display.Supported.Tags() {
		for _, name := range []string{display.English.Tags().Name(tag), display.Self.Name(tag)} {
			name = strings.ToLower(name)
			if known, taken := names[name]; len(name) > longestCode && (!taken || len(tag.String()) < len(known)) {
				names[name] = tag.String()
			}
		}
	}
	names["norwegian"] = "no"
	return names
})

// Name returns the English name of a tag's language, or "" if it has none.
func Name(tag string) string {
	if tag = Tag(tag); tag == "" {
		return ""
	}
	return display.English.Tags().Name(language.Make(tag))
}

// Title names a track for a viewer, as in "German (forced)".
func Title(tag, label string, forced bool) string {
	name := Name(tag)
	switch {
	case name == "" || strings.HasPrefix(label, name):
		name = cmp.Or(label, "Unknown language")
	case label != "":
		name += " (" + label + ")"
	}
	if forced && !strings.Contains(strings.ToLower(label), "forced") {
		name += " (forced)"
	}
	return name
}

// ISO3 returns the three letters by which MP4 names a tag's language.
func ISO3(tag string) string {
	base, _, _ := language.Make(tag).Raw()
	return base.ISO3()
}

// Matches reports whether two tags are of one language. "pt" matches "pt-BR",
// which does not match "pt-PT".
func Matches(a, b string) bool {
	return a == b || strings.HasPrefix(a, b+"-") || strings.HasPrefix(b, a+"-")
}

// Describe settles a track's tag and label. A label may stand in for the tag, and
// is dropped if it says no more.
func Describe(languageText, label string) (tag, rest string) {
	label = strings.Join(strings.Fields(label), " ")
	tag = Tag(languageText)
	named, isName := byName()[strings.ToLower(label)]
	switch {
	case tag == "" && isName:
		return named, ""
	case tag != "" && Matches(tag, Tag(label)):
		return tag, ""
	}
	return tag, label
}

// List reads languages with commas between them.
func List(text string) ([]string, error) {
	var tags []string
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		tag := Tag(name)
		if tag == "" {
			return nil, fmt.Errorf("%.40q is no language; give codes such as en,de,pt-BR", name)
		}
		tags = append(tags, tag)
	}
	return tags, nil
}
