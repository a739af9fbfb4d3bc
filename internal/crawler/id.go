package crawler

import (
	"regexp"

	"github.com/reelin-dev/reelin/internal/problem"
)

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$`)

// CheckCrawlerID refuses an id that a user may not give a crawler.
func CheckCrawlerID(id string) error {
	if !validID.MatchString(id) || id == ImportCrawler {
		return problem.Invalid("id", "id %q must be 1 to 80 letters, digits, dots, dashes and underscores, "+
			"start with a letter or digit, and not be %q", id, ImportCrawler)
	}
	return nil
}
