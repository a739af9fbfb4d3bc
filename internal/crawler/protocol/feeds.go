package protocol

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	feedsConstant = "CRAWLER_FEEDS"
	// DefaultFeed is the feed of a script that declares none.
	DefaultFeed = "default"
	maxFeeds    = 1000
)

// Feed is one of a site's listings.
type Feed struct {
	ID      string `json:"id"`
	Label   string `json:"label"`
	Default bool   `json:"default"`
}

// Feeds are those that a crawler.v3 script declares. If there are any, exactly one is the default.
type Feeds []Feed

// Choose returns the id of the feed to list. wanted may be empty.
func (feeds Feeds) Choose(wanted string) (string, error) {
	if len(feeds) == 0 {
		if wanted != "" && wanted != DefaultFeed {
			return "", fmt.Errorf("the crawler has no feed %q: it declares no feeds", excerpt(wanted))
		}
		return DefaultFeed, nil
	}
	ids := make([]string, len(feeds))
	for i, feed := range feeds {
		if feed.ID == wanted || wanted == "" && feed.Default {
			return feed.ID, nil
		}
		ids[i] = feed.ID
	}
	return "", fmt.Errorf("the crawler has no feed %q: its feeds are %s", excerpt(wanted), strings.Join(ids, ", "))
}

// readFeeds reads the expression that is given to CRAWLER_FEEDS.
func readFeeds(value []token) (Feeds, error) {
	const example = `[{"id": "new", "label": "Newest", "default": true}]`
	text, err := literal(value, feedsConstant, example)
	if err != nil {
		return nil, err
	}
	var feeds Feeds
	if err := json.Unmarshal([]byte(text), &feeds); err != nil {
		return nil, fmt.Errorf("%s must hold JSON such as %s: %w", feedsConstant, example, err)
	}
	if len(feeds) > maxFeeds {
		return nil, fmt.Errorf("%s has %d feeds, and the limit is %d", feedsConstant, len(feeds), maxFeeds)
	}
	chosen := max(0, slices.IndexFunc(feeds, func(f Feed) bool { return f.Default }))
	for i, feed := range feeds {
		label := cmp.Or(strings.TrimSpace(feed.Label), feed.ID)
		if err := checkName(feed.ID); err != nil {
			return nil, fmt.Errorf("the id of feed %d in %s %w", i+1, feedsConstant, err)
		}
		if err := checkName(label); err != nil {
			return nil, fmt.Errorf("the label of feed %d in %s %w", i+1, feedsConstant, err)
		}
		if slices.ContainsFunc(feeds[:i], func(f Feed) bool { return f.ID == feed.ID }) {
			return nil, fmt.Errorf("%s has the id %q twice", feedsConstant, excerpt(feed.ID))
		}
		feeds[i] = Feed{ID: feed.ID, Label: label, Default: i == chosen}
	}
	return feeds, nil
}
