package main

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A label describes one of a page's own videos.
type label struct {
	// Titles are those that a reader would accept.
	Titles []string `json:"titles"`
	// Best and Lesser are parts of the URLs of its best files, and of its others.
	Best     []string `json:"best"`
	Lesser   []string `json:"lesser"`
	Optional bool     `json:"optional"`
}

type score struct {
	pages, withVideo int
	// right counts the pages with video that are wholly right: each video once, at
	// its best size, under its title, and nothing else. rightFiles leaves out the title.
	right, rightFiles int
	unwanted          int
}

// add scores one page, and returns its mistakes.
func (s *score) add(labels []label, downloads []download) []string {
	var mistakes, titles []string
	taken := make([]bool, len(labels))
	for _, d := range downloads {
		i := slices.IndexFunc(labels, func(l label) bool { return matches(d.url, l.Best) || matches(d.url, l.Lesser) })
		if i < 0 || taken[i] {
			s.unwanted++
			mistakes = append(mistakes, "unwanted: "+d.url)
			continue
		}
		taken[i] = true
		if !matches(d.url, labels[i].Best) {
			mistakes = append(mistakes, "not the best: "+d.url)
		}
		if !labels[i].Optional && !slices.ContainsFunc(labels[i].Titles, func(title string) bool { return letters(title) == letters(d.title) }) {
			titles = append(titles, fmt.Sprintf("wrong title: %q", d.title))
		}
	}
	for i, l := range labels {
		if !taken[i] && !l.Optional {
			mistakes = append(mistakes, fmt.Sprint("missed: ", l.Best))
		}
	}
	s.pages++
	if slices.ContainsFunc(labels, func(l label) bool { return !l.Optional }) {
		s.withVideo++
		if len(mistakes) == 0 {
			s.rightFiles++
		}
		if len(mistakes)+len(titles) == 0 {
			s.right++
		}
	}
	return append(mistakes, titles...)
}

func (s score) String() string {
	return fmt.Sprintf("%d of %d pages with video wholly right (%d if titles do not count); %d unwanted downloads in %d pages",
		s.right, s.withVideo, s.rightFiles, s.unwanted, s.pages)
}

func matches(url string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(url, part) })
}

func letters(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, title)
}
