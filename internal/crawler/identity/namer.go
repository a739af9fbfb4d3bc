package identity

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reelin-dev/reelin/db"
	"github.com/reelin-dev/reelin/internal/crawler/protocol"
	"github.com/reelin-dev/reelin/internal/gen/dbgen"
)

// idSeparator stands between a guess and the hash that tells its links apart.
const idSeparator = "."

// Listing says where a [Namer] is used.
type Listing struct {
	CrawlerID, RunID string
	Round            int
	// Began is the same for all rounds that carry one listing on.
	Began time.Time
}

// A Namer gives ids to the candidates of one round. It is not safe for
// concurrent use.
type Namer struct {
	q       *dbgen.Queries // nil if nothing is remembered
	listing Listing
	groups  map[string]*group
	// assumed holds, by id, the candidates that were taken for a known video on trust.
	assumed map[string]assumption
}

type assumption struct {
	link  link
	retry func(ctx context.Context, id string) error
}

// New returns a namer that knows only the candidates that it is given.
func New() *Namer {
	return &Namer{groups: map[string]*group{}, assumed: map[string]assumption{}}
}

// Open returns a namer that remembers over all of a crawler's runs.
func Open(pool *pgxpool.Pool, listing Listing) *Namer {
	n := New()
	n.q = dbgen.New(pool)
	n.listing = listing
	n.listing.Began = listing.Began.Truncate(time.Microsecond) // as Postgres keeps it
	return n
}

// Recall has a namer from [New] give a past run's links the ids that they had.
func (n *Namer) Recall(items []protocol.Item) {
	for _, item := range items {
		guess, _, _ := strings.Cut(item.SourceID, idSeparator)
		if item.MediaURL == "" {
			continue
		}
		if n.groups[guess] == nil {
			n.groups[guess] = newGroup(guess, nil)
		}
		l := newLink(Candidate{Title: item.Title, URLs: []string{item.MediaURL}})
		n.groups[guess].add(&entry{id: item.SourceID, link: l, listed: true})
	}
}

// Name returns the candidate's source id. If that rests on an assumption which
// a later candidate disproves, retry is then called with an id of its own.
func (n *Namer) Name(ctx context.Context, c Candidate, retry func(ctx context.Context, id string) error) (string, error) {
	l := newLink(c)
	g, err := n.group(ctx, c.Guess, l)
	if err != nil {
		return "", fmt.Errorf("look up the links of %s: %w", c.Guess, err)
	}
	inherited := g.inherited()

	if e := g.exact(l); e != nil {
		earlier, assumed := n.assumed[e.id]
		switch {
		case e == inherited && !assumed:
			n.assumed[e.id] = assumption{l, retry}
		case e == inherited && !earlier.link.sameURL(l):
			return n.addBeside(ctx, g, e, l)
		case assumed && !earlier.link.sameURL(l):
			if err := n.doubt(ctx, g, e); err != nil {
				return "", err
			}
		}
		return e.id, n.relist(ctx, e)
	}
	if e := g.shown(l); e != nil {
		return e.id, nil
	}
	if e := g.renewed(l); e != nil {
		earlier, assumed := n.assumed[e.id]
		switch {
		case assumed && earlier.link.sameURL(l):
			return e.id, nil
		case assumed:
			return n.addBeside(ctx, g, e, l)
		case !e.listed:
			n.assumed[e.id] = assumption{l, retry}
			return e.id, nil
		}
	}
	if inherited != nil {
		return n.addBeside(ctx, g, inherited, l)
	}
	return n.add(ctx, g, l)
}

// addBeside adds a link which shows that e's guess stands for several.
func (n *Namer) addBeside(ctx context.Context, g *group, e *entry, l link) (string, error) {
	if e == g.inherited() {
		if err := n.q.DeleteGuessedID(ctx, n.listing.CrawlerID, e.id); err != nil {
			return "", fmt.Errorf("forget the link of %s: %w", e.id, err)
		}
		g.remove(e)
	}
	if err := n.doubt(ctx, g, e); err != nil {
		return "", err
	}
	return n.add(ctx, g, l)
}

// doubt gives an id of its own to the candidate that was assumed to be e, if any.
func (n *Namer) doubt(ctx context.Context, g *group, e *entry) error {
	earlier, assumed := n.assumed[e.id]
	if !assumed {
		return nil
	}
	delete(n.assumed, e.id)
	id, err := n.save(ctx, g, g.newID(earlier.link), earlier.link)
	if err != nil {
		return err
	}
	return earlier.retry(ctx, id)
}

// add gives a link an id under which it will be downloaded.
func (n *Namer) add(ctx context.Context, g *group, l link) (string, error) {
	if e := g.unused(l); e != nil {
		if _, taken := n.assumed[e.id]; !taken {
			g.remove(e)
			return n.save(ctx, g, e.id, l)
		}
	}
	return n.save(ctx, g, g.newID(l), l)
}

func (n *Namer) save(ctx context.Context, g *group, id string, l link) (string, error) {
	g.add(&entry{id: id, link: l, fresh: true, listed: true})
	if n.q == nil {
		return id, nil
	}
	stored, err := json.Marshal(l)
	if err == nil {
		err = n.q.SaveGuessedID(ctx, dbgen.SaveGuessedIDParams{
			CrawlerID: n.listing.CrawlerID, SourceID: id, Guess: g.guess, Link: stored, Listed: n.listing.Began,
		})
	}
	if err != nil {
		return "", fmt.Errorf("record the link of %s: %w", id, err)
	}
	return id, nil
}

// relist records that this listing has e's link too.
func (n *Namer) relist(ctx context.Context, e *entry) error {
	if e.listed {
		return nil
	}
	e.listed = true
	if err := n.q.RelistGuessedID(ctx, n.listing.Began, n.listing.CrawlerID, e.id); err != nil {
		return fmt.Errorf("record the link of %s: %w", e.id, err)
	}
	return nil
}

// group returns the entries of a guess. One that grows is read again each time
// it has doubled, for what its downloads have shown meanwhile.
func (n *Namer) group(ctx context.Context, guess string, l link) (*group, error) {
	g := n.groups[guess]
	if g != nil && (n.q == nil || len(g.entries) < 2*max(g.loaded, manyCopies)) {
		return g, nil
	}
	if n.q == nil {
		n.groups[guess] = newGroup(guess, nil)
		return n.groups[guess], nil
	}
	entries, err := n.load(ctx, guess)
	if err != nil {
		return nil, err
	}
	g = newGroup(guess, entries)
	if len(entries) > 0 {
		g.ids[guess] = true
	} else if err := n.inherit(ctx, g, l); err != nil {
		return nil, err
	}
	n.groups[guess] = g
	return g, nil
}

func (n *Namer) load(ctx context.Context, guess string) ([]*entry, error) {
	in := n.listing
	rows, err := n.q.ListGuessedIDs(ctx, dbgen.ListGuessedIDsParams{CrawlerID: in.CrawlerID, Guess: guess, RunID: in.RunID, Round: in.Round})
	if err != nil {
		return nil, err
	}
	entries := make([]*entry, len(rows))
	for i, row := range rows {
		entries[i] = &entry{
			id: row.SourceID, sha256: row.SHA256, firstListed: row.FirstListed, lastListed: row.LastListed,
			fresh: row.FirstListed.Equal(in.Began), listed: row.LastListed.Equal(in.Began),
			seen: row.Seen, inFlight: row.InFlight, expired: row.Expired,
		}
		if err := json.Unmarshal(row.Link, &entries[i].link); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// inherit deals with a guess that has no recorded link, and is in use all the
// same. If it is on the seen list, l is assumed to be its link.
func (n *Namer) inherit(ctx context.Context, g *group, l link) error {
	_, err := n.q.GetSeen(ctx, n.listing.CrawlerID, g.guess)
	if err == nil {
		if _, err := n.save(ctx, g, g.guess, l); err != nil {
			return err
		}
		g.entries[0].seen = true
		return nil
	}
	if !db.NoRows(err) {
		return err
	}
	item, err := n.q.FindItem(ctx, n.listing.RunID, g.guess)
	if db.NoRows(err) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = n.save(ctx, g, g.guess, newLink(Candidate{Title: item.Data.Title, URLs: []string{item.Data.MediaURL}}))
	return err
}
