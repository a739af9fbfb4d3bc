package e2e

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reelin-dev/reelin/internal/model"
)

// awaitImported waits until the latest run has imported n videos.
func (u *user) awaitImported(n int) (latest model.Run) {
	u.t.Helper()
	await(u.t, "the first imports", func() bool {
		latest = u.runs()[0]
		return latest.Imported == n
	})
	return latest
}

func TestSameCommandCarriesOn(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*testing.T, *process){
		"after Ctrl-C": func(t *testing.T, p *process) {
			family := p.family(t)
			p.pressCtrlC()
			assert.Contains(t, p.wait(t).exits(130).stderr.String(), "Carry on")
			requireGone(t, family)
		},
		"after kill -9": func(t *testing.T, p *process) { p.crash(t) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, s, marker := newUser(t), newSite(t), rand.Text()
			a, b := newClip(t), newClip(t)
			slow, release := s.held("b", b)
			script := s.script(stubbornChild(marker)+"emit_unseen()\ntime.sleep(3600)",
				s.file("a", a), slow, s.file("a-again", a), s.video("c"))

			first := u.startCrawl(script, "--target", "2")
			s.awaitHit("b")
			before := u.awaitImported(1)
			interrupt(t, first)
			requireNoneNaming(t, marker)
			release()

			r := u.crawl(script, "--target", "2")
			assert.Equal(t, before.RunID, r.RunID)
			assert.Equal(t, "completed target_met", r.ending())
			assert.Equal(t, []int{2, 0}, []int{r.Imported, r.Failed})
			assert.Equal(t, a, read(t, *r.video("a").MediaPath))
			assert.Equal(t, b, read(t, *r.video("b").MediaPath))
			assert.Equal(t, []int{1, 0}, []int{s.hits("a"), s.hits("c")})
			assert.Len(t, u.videos(), 2)
			assert.Len(t, filesIn(t, u.data+"/library"), 2*4+1, "a file, a thumbnail, a preview and a sprite each, and the mark")
			requireNoneNaming(t, marker)
		})
	}
}

func TestCancelAfterARestart(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t)
	slow, _ := s.held("slow", nil)
	s.file("started", nil)
	script := s.script("visit(\"started\")\nemit_unseen()\ntime.sleep(3600)", slow)
	first := u.startCrawl(script)
	s.awaitHit("slow")
	first.crash(t)

	left := u.runs()[0]
	require.EqualValues(t, "running", left.Status)
	for range 2 {
		assert.EqualValues(t, "cancelled", decode[model.Run](u.do("run", "cancel", left.RunID)).Status)
	}
	r := u.do("run", "show", left.RunID).run()
	assert.Equal(t, "cancelled cancelled", r.ending())
	assert.Equal(t, map[string]string{"slow": "skipped run_ended"}, r.outcomes())
	assert.Equal(t, 1, s.hits("started"), "neither listing nor cancelling starts the script")
}

func TestSecondTerminal(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newSite(t)
	never, _ := s.held("never", nil)
	holder := u.startCrawl(s.listing(never), "--id", "holder")
	s.awaitHit("never")

	assert.Equal(t, 1, u.crawl(s.listing(s.video("a"))).Imported)
	assert.Len(t, u.videos(), 1)
	assert.Len(t, u.runs("--status", "running"), 1)

	// The command that holds the data folder ends first, and the other takes over.
	slow, release := s.held("slow", newClip(t))
	guest := u.startCrawl(s.listing(slow))
	s.awaitHit("slow")
	u.do("run", "cancel", "holder")
	assert.Equal(t, "cancelled cancelled", holder.wait(t).exits(1).run().ending())
	release()
	assert.Equal(t, map[string]string{"slow": "imported"}, guest.wait(t).exits(0).run().outcomes())
}
