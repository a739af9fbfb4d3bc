package identity_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/db/dbtest"
	"github.com/reelin-dev/reelin/internal/crawler/identity"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

const guess = "guess"

// A site offers links that all have one guess. Each leads to the video that the
// capital letter in it names.
type site struct {
	t     *testing.T
	pool  *pgxpool.Pool
	id    string
	began time.Time
}

func open(t *testing.T) *pgxpool.Pool {
	pool := dbtest.Pool(t)
	return pool
}

var videoName = regexp.MustCompile(`[A-Z]`)

// list offers links in one listing, and returns the videos that were downloaded,
// sorted. A link with a "!" fails.
func (s *site) list(links string) string {
	s.began = s.began.Add(time.Hour)
	namer := identity.Open(s.pool, identity.Listing{CrawlerID: s.id, Began: s.began})
	var downloaded []string
	for link := range strings.FieldsSeq(links) {
		link, fails := strings.CutSuffix(link, "!")
		download := func(ctx context.Context, id string) error {
			added, err := dbgen.New(s.pool).AddSeen(ctx, s.id, []string{id})
			if err != nil || added == 0 {
				return err
			}
			video := videoName.FindString(link)
			downloaded = append(downloaded, video)
			_, err = s.pool.Exec(ctx, "UPDATE guessed_ids SET sha256 = $1 WHERE crawler_id = $2 AND source_id = $3", video, s.id, id)
			return err
		}
		id, err := namer.Name(s.t.Context(), identity.Candidate{Guess: guess, Title: "Clip", URLs: []string{"https://a.test" + link}}, download)
		require.NoError(s.t, err)
		if !fails {
			require.NoError(s.t, download(s.t.Context(), id))
		}
	}
	slices.Sort(downloaded)
	return strings.Join(downloaded, "")
}

func TestWhatEachListingDownloads(t *testing.T) {
	t.Parallel()
	pool := open(t)
	for name, c := range map[string]struct {
		seenBefore bool
		listings   [][2]string // the links, and the videos downloaded
	}{
		"lasting links": {listings: [][2]string{
			{"/v.mp4?hash=A /v.mp4?hash=B /v.mp4?hash=A&utm_source=feed", "AB"}, {"/v.mp4?hash=C /v.mp4?hash=B /v.mp4?hash=A", "C"},
		}},
		"one link at a time": {listings: [][2]string{{"/v.mp4?key=A", "A"}, {"/v.mp4?key=B", "B"}, {"/v.mp4?key=C", "C"}, {"/v.mp4?key=A", ""}}},
		"copies side by side are no evidence": {listings: [][2]string{
			{"/v.mp4?hash=A1", "A"}, {"/v.mp4?hash=A2 /v.mp4?hash=A1", "A"}, {"/v.mp4?hash=B", "B"},
		}},
		"a plainly signed link": {listings: [][2]string{{"/A1.mp4?expires=1&sig=1", "A"}, {"/A1.mp4?expires=2&sig=2", ""}}},
		"a signature that also picks the video": {listings: [][2]string{
			{"/kite.mp4?expires=1&token=A", "A"}, {"/kite.mp4?expires=2&token=B /kite.mp4?expires=1&token=A", "B"},
		}},
		"the same, all signed anew": {listings: [][2]string{
			{"/kite.mp4?expires=1&token=A", "A"}, {"/kite.mp4?expires=2&token=B /kite.mp4?expires=2&token=A", "AB"},
			{"/kite.mp4?expires=3&token=B /kite.mp4?expires=3&token=A", "B"}, {"/kite.mp4?expires=4&token=C /kite.mp4?expires=4&token=B", "C"},
		}},
		"a session in the path": {listings: [][2]string{
			{"/s1/A.mp4 /s1/B.mp4", "AB"}, {"/s2/A.mp4 /s2/B.mp4", "AB"}, {"/s3/C.mp4 /s3/A.mp4 /s3/B.mp4", "C"},
		}},
		"a failure is tried again":     {listings: [][2]string{{"/A.mp4?t=1! /B.mp4!", ""}, {"/B.mp4?t=2 /A.mp4?t=1", "AB"}, {"/A.mp4?t=1", ""}}},
		"an id on the seen list holds": {seenBefore: true, listings: [][2]string{{"/s1/A.mp4", ""}, {"/s2/A.mp4", ""}}},
		"but not for two links": {seenBefore: true, listings: [][2]string{
			{"/v.mp4?hash=B /v.mp4?hash=A", "AB"}, {"/v.mp4?hash=A /v.mp4?hash=B", ""},
		}},
		"nor when the second comes later": {seenBefore: true, listings: [][2]string{
			{"/v.mp4?hash=A", ""}, {"/v.mp4?hash=B /v.mp4?hash=A", "AB"}, {"/v.mp4?hash=A /v.mp4?hash=B", ""},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := &site{t: t, pool: pool, id: name}
			if c.seenBefore {
				require.NoError(t, dbgen.New(pool).MarkSeen(t.Context(), name, guess, nil))
			}
			for i, listing := range c.listings {
				assert.Equal(t, listing[1], s.list(listing[0]), "listing %d", i+1)
			}
		})
	}
}

func TestAVideoThatEveryPageSignsAnewIsSoonKnown(t *testing.T) {
	t.Parallel()
	var links string
	for i := range 100 {
		links += fmt.Sprintf(" /A.mp4?token=%d", i)
	}
	assert.Len(t, (&site{t: t, pool: open(t), id: "site"}).list(links), 20)
}

func TestEveryVideoIsGotAndDownloadsEnd(t *testing.T) {
	t.Parallel()
	pool := open(t)
	forms := []string{"/v.mp4?hash=%s&n=0%.0s", "/%s.mp4?t=%s", "/%[2]s/%[1]s.mp4", "/kite.mp4?hash=%s&expires=%s&sig=%[2]s", "/%s1.mp4?expires=%s"}
	for seed := range uint64(15) {
		rnd := rand.New(rand.NewPCG(seed, 0))
		s := &site{t: t, pool: pool, id: fmt.Sprint(seed)}
		form := forms[int(seed)%len(forms)]
		var videos []string
		var got, last string
		for listing := range 7 {
			for added := rnd.IntN(3); listing < 4 && added > 0; added-- {
				videos = append(videos, string(rune('A'+len(videos))))
			}
			var links string
			for _, i := range rnd.Perm(len(videos)) {
				links += " " + fmt.Sprintf(form, videos[i], fmt.Sprint(listing))
			}
			last = s.list(links)
			got += last
			for _, video := range videos {
				require.Contains(t, got, video, "seed %d, listing %d", seed, listing)
			}
		}
		assert.Empty(t, last, "seed %d", seed)
	}
}
