package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
)

const (
	crawlers = 20
	// A word of the oldest fifth of the library, and one of the newest fifth.
	// Postgres takes each for evenly spread, and the two for independent.
	oldWord, newWord = "archive", "premiere"
)

// corpus is a made-up language, the same in every run. Its words are in order
// of frequency, which falls as in real text.
type corpus struct {
	rand                     *rand.Rand
	latin, chinese, japanese []string
}

func newCorpus() *corpus {
	c := &corpus{rand: rand.New(rand.NewPCG(1, 1))}
	for range 50_000 {
		var word []byte
		for range 2 + c.rand.IntN(3) {
			word = append(word, "bcdfghklmnprstvw"[c.rand.IntN(16)], "aeiou"[c.rand.IntN(5)])
		}
		c.latin = append(c.latin, string(word))
		c.chinese = append(c.chinese, string([]rune{'一' + c.rand.Int32N(3000), '一' + c.rand.Int32N(3000)}))
		c.japanese = append(c.japanese, c.japaneseWord())
	}
	return c
}

// japaneseWord is a kanji with an ending, or a loan word. Kana are few, so each
// of them is in a great many titles.
func (c *corpus) japaneseWord() string {
	word, kana, n := []rune{'一' + c.rand.Int32N(2000)}, 'あ', 1+c.rand.IntN(2)
	if c.rand.IntN(2) == 0 {
		word, kana, n = nil, 'ア', 3+c.rand.IntN(4)
	}
	for range n {
		word = append(word, kana+c.rand.Int32N(70))
	}
	return string(word)
}

// zipf returns a number below n, where k is about 1/(k+1) times as likely as 0.
func zipf(r *rand.Rand, n int) int { return int(math.Pow(float64(n+1), r.Float64())) - 1 }

func (c *corpus) pick(words []string, n int) []string {
	picked := make([]string, n)
	for i := range picked {
		picked[i] = words[zipf(c.rand, len(words))]
	}
	return picked
}

func crawlerID(n int) string { return fmt.Sprint("site-", n) }

func (c *corpus) author(rank int) string { return "Studio " + c.latin[len(c.latin)-1-rank] }

// video makes the i-th of n videos. A fifth have Chinese titles, and a fifth Japanese.
func (c *corpus) video(i, n int) library.Candidate {
	title := strings.Join(c.pick(c.latin, 3+c.rand.IntN(8)), " ")
	switch c.rand.IntN(5) {
	case 0:
		title = strings.Join(c.pick(c.chinese, 3+c.rand.IntN(8)), "")
	case 1:
		title = strings.Join(c.pick(c.japanese, 2+c.rand.IntN(5)), "の")
	}
	if i < n/5 {
		title += " " + oldWord
	} else if i >= n-n/5 {
		title += " " + newWord
	}
	seconds := 180 * math.Exp(c.rand.NormFloat64())
	height := []int{360, 480, 720, 720, 1080, 1080}[c.rand.IntN(6)]
	if c.rand.IntN(200) == 0 {
		height = 2160
	}
	return library.Candidate{
		SHA256:    fmt.Sprintf("%016x%016x%016x%016x", c.rand.Uint64(), c.rand.Uint64(), c.rand.Uint64(), c.rand.Uint64()),
		SizeBytes: int64(seconds * float64(height) * 300),
		Origin: library.Origin{CrawlerID: crawlerID(i * crawlers / n), SourceID: fmt.Sprint(i), Metadata: protocol.Metadata{
			Title: title, Author: c.author(zipf(c.rand, 5000)), Tags: c.pick(c.latin[:2000], c.rand.IntN(6)),
			Description: strings.Join(c.pick(c.latin, c.rand.IntN(60)), " "), DetailURL: fmt.Sprint("https://example.org/videos/", i),
		}},
		Info: media.Info{
			Container: "mp4", Ext: "mp4", MIME: "video/mp4", VideoCodec: "h264", AudioCodec: "aac", FPS: 30,
			Duration: seconds, VideoDuration: seconds, Width: height * 16 / 9, Height: height, BitRate: int64(height) * 2400,
		},
	}
}

// tiles lays out a sprite sheet, which makes a row as wide as a real one.
func tiles(seconds float64) *media.Tiles {
	t := &media.Tiles{Width: 160, Height: 90, Columns: 6, Ends: make([]float64, min(36, max(4, int(seconds/20))))}
	for i := range t.Ends {
		t.Ends[i] = math.Round(1000*seconds*float64(i+1)/float64(len(t.Ends))) / 1000
	}
	return t
}
