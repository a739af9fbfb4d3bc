package health

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/model"
	"github.com/reelin-dev/reelin/internal/text/units"
)

const (
	// minAllFailed is how many downloads must fail, with none that works, for a
	// crawler to be broken. One is a dead link. Each run tries the failures of the
	// last again, so those of a crawler with one new video a day add up.
	minAllFailed = 2
	// minMostFailed is how many must fail for a warning where fewer work.
	minMostFailed = 3
)

// evidence is all that a crawler is judged by.
type evidence struct {
	failed bool
	stop   model.StopReason
	sight  Sight
	items  tally
	// hasFound says that the crawler has found something usable, in this run or before.
	hasFound bool
	wasOk    bool
}

type verdict struct {
	state model.HealthState
	// reason goes after "Since DATE:".
	reason string
}

func ok(reason string) verdict      { return verdict{model.HealthStateOk, reason} }
func warning(reason string) verdict { return verdict{model.HealthStateWarning, reason} }
func broken(reason string) verdict  { return verdict{model.HealthStateBroken, reason} }

// judge returns false if the run leaves the health as it was.
func judge(e evidence) (verdict, bool) {
	items := e.items
	switch {
	case e.failed && e.sight == SignIn:
		return broken("its site asks it to sign in. Give it fresh cookies, or a config that signs it in."), true
	case e.failed && e.sight == RateLimited:
		return warning("its site says that it asks too often, and ended its last run. Run it less often, or for fewer videos."), true
	case e.failed && e.sight == Withheld && items.imported == 0:
		return broken("its site says that what it lists is private, is gone, or is not offered in this country."), true
	case e.failed && items.imported > 0:
		return warning("its last run got some videos, and then failed. " + WhyFailed(e.stop)), true
	case e.failed:
		return broken("its last run failed. " + WhyFailed(e.stop)), true
	case e.sight == FolderEmpty:
		return broken("one of its folders is missing or holds no video. Is its disk mounted?"), true
	case e.sight == FoldersFull && items.failed > 0:
		return warning(units.Count(items.failed, "file") + " of its last scan could not be imported. The run's page has the reasons."), true
	case e.sight == FoldersFull && items.imported == 0:
		return ok("its last scan found no new video."), true
	case e.sight == FoldersFull:
		return ok("its last scan brought " + units.Count(items.imported, "new video") + "."), true
	case items.worked > 0:
		return judgeDownloads(items), true
	case items.failed > 0:
		return judgeFailures(e), true
	case items.upcoming > 0:
		return ok("its last run found nothing new, but for " + units.Count(items.upcoming, "stream") + " that had not begun."), true
	case items.filtered > 0:
		return ok("its last run found only videos that its filters leave out."), true
	case items.deadBefore > 0:
		return ok("its last run found nothing new, but for " + units.Count(items.deadBefore, "link") + " that had failed before."), true
	case items.seen > 0:
		return judgeSight(Sees, e.hasFound)
	}
	return judgeSight(e.sight, e.hasFound)
}

// judgeDownloads judges a run in which some download worked.
func judgeDownloads(items tally) verdict {
	switch {
	case items.failed >= minMostFailed && items.failed > items.worked:
		return warning(fmt.Sprintf("most downloads fail, %d of %d in its last run. %s", items.failed, items.failed+items.worked, whyItemsFailed(items)))
	case items.imported == 0:
		return ok("its last run found only copies of videos that the library has.")
	}
	return ok("its last run brought " + units.Count(items.imported, "new video") + ".")
}

// judgeFailures judges a run in which some download failed and none worked.
func judgeFailures(e evidence) verdict {
	items := e.items
	allPlaceholders := items.reasons[fault.Placeholder] == items.failed
	switch {
	case items.failed >= minAllFailed && allPlaceholders:
		return broken(fmt.Sprintf("every item is a placeholder clip, %d in its last run. %s", items.failed, freshCookies))
	case items.failed >= minAllFailed:
		return broken(fmt.Sprintf("every download fails, %d in its last run. %s", items.failed, whyItemsFailed(items)))
	case allPlaceholders || isOurs(commonestFailure(items)) || !e.hasFound || !e.wasOk:
		return warning("the only download of its last run failed. " + whyItemsFailed(items))
	}
	return ok("its last run found nothing new, but for one link that failed.")
}

// judgeSight judges a run that had nothing to download.
func judgeSight(sight Sight, hasFound bool) (verdict, bool) {
	switch {
	case sight == Unsure:
		return verdict{}, false
	case sight == Sees:
		return ok("its last run found nothing new, and it still sees its site."), true
	case sight == MayBeEmpty:
		return ok("its last run found nothing, which its settings allow."), true
	case sight == ProbeFailed:
		return warning("it finds nothing new, and failed when asked for a video that it found before. A dry run (reelin check) may show why."), true
	case sight == SignIn && hasFound:
		return broken("it finds nothing, and its site asks it to sign in. Give it fresh cookies."), true
	case sight == LoggedError:
		return broken("it logs an error and finds nothing, though it ends as if all were well. Read its last run's log."), true
	case hasFound:
		return broken("it finds nothing at all, not even what it found before. Its site may have changed."), true
	case sight == SignIn:
		return warning("it has not found anything yet, and its site asks it to sign in. Give it cookies."), true
	}
	return warning("it has not found anything yet. A dry run (reelin check) may show why."), true
}

// WhyFailed explains a failed run in a sentence that quotes nothing.
func WhyFailed(stop model.StopReason) string {
	switch stop {
	case model.StopReasonScriptFailed:
		return "The crawler crashed or could not reach its site; the run's log has the error."
	case model.StopReasonScriptTimeout:
		return "The crawler went silent or ran out of time."
	default:
		return "The cause is in reelin or its storage; the run's page has the error."
	}
}

const freshCookies = "If the site needs a session, give the crawler fresh cookies."

var itemFailures = map[fault.Reason]string{
	fault.InvalidItem:    "The crawler's items lack a field that is required. Its site may have changed.",
	fault.NotAVideo:      "The links lead to something that is not a video, such as a sign-in page.",
	fault.HTTPError:      "The site answers the links with an HTTP error.",
	fault.NetworkError:   "The videos' server cannot be reached.",
	fault.LinkExpired:    "The site refuses the links, or they have expired. " + freshCookies,
	fault.Incomplete:     "The files arrive cut short.",
	fault.TooLarge:       "The files are too large, or the disk is full.",
	fault.LiveStream:     "They are live streams.",
	fault.DRM:            "They are protected by DRM.",
	fault.Unsupported:    "They are in a form that reelin cannot download.",
	fault.PrivateAddress: "The links lead to private addresses, which need --allow-private.",
	fault.Infected:       "The virus scan rejects the files.",
	fault.MediaError:     "The files cannot be decoded.",
	fault.Placeholder:    "The site sends a placeholder clip. " + freshCookies,
	fault.NotFound:       "The site lists videos that it then does not have.",
	fault.SignInNeeded:   "The videos are only for those who sign in. " + freshCookies,
	fault.Private:        "They are private, or only for members.",
	fault.GeoBlocked:     "The site does not offer them in this country. A proxy elsewhere may get them.",
	fault.RateLimited:    "The site says that the crawler asks too often.",
	fault.SourceError:    "The crawler cannot find the videos' links. Its site may have changed.",
	fault.StoreError:     "The store does not take the files.",
}

// whyItemsFailed explains the most common of a run's failures.
func whyItemsFailed(items tally) string {
	return cmp.Or(itemFailures[commonestFailure(items)], "The run's page has the reasons.")
}

func commonestFailure(items tally) fault.Reason {
	return slices.MaxFunc(slices.Sorted(maps.Keys(items.reasons)), func(a, b fault.Reason) int {
		return cmp.Compare(items.reasons[a], items.reasons[b])
	})
}
