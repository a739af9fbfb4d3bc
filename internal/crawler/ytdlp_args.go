package crawler

import (
	"errors"
	"slices"
	"strings"

	"github.com/google/shlex"
)

// YtdlpWords splits YtdlpArgs as a shell would. Its errors quote nothing of them.
func (s Secrets) YtdlpWords() ([]string, error) {
	words, err := shlex.Split(strings.TrimPrefix(s.YtdlpArgs, "\uFEFF"))
	switch {
	case err != nil:
		return nil, errors.New("yt-dlp's arguments have a quote that is not closed, or end in a backslash")
	case strings.ContainsRune(s.YtdlpArgs, 0):
		return nil, errors.New("yt-dlp's arguments hold the character U+0000")
	case len(words) > 0 && !strings.HasPrefix(words[0], "-"), slices.Contains(words, "--"):
		return nil, errors.New(`yt-dlp's arguments are options alone, such as "-S vcodec:h264", with no program's name, URL or "--"`)
	}
	return words, nil
}

// ytdlpValues returns what may be a secret in YtdlpArgs: each option's value, and
// the values within one such as "site:key=VALUE;other=VALUE".
func (s Secrets) ytdlpValues() (values []string) {
	words, _ := s.YtdlpWords() // they were checked when they were saved
	for _, word := range words {
		if strings.HasPrefix(word, "--") {
			_, word, _ = strings.Cut(word, "=")
		} else if strings.HasPrefix(word, "-") {
			word = word[min(len(word), len("-p")):]
		}
		values = append(values, word)
		for pair := range strings.SplitSeq(word, ";") {
			if _, value, ok := strings.Cut(pair, "="); ok {
				values = append(values, value)
			} else if _, value, ok := strings.Cut(pair, ":"); ok {
				values = append(values, strings.TrimSpace(value))
			}
		}
	}
	return values
}
