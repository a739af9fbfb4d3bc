// Package finder finds the videos on a page that nobody has written rules for,
// and tells when two finds are one video. Start with [Find].
//
// A page is read in three steps:
//
//  1. Each mention of a video becomes a find: a player, a declaration, a link,
//     or a URL in a script. A find has a kind, which says how good that evidence
//     is, and a place, which says whether it is in the page's content or in an
//     advert, a sidebar or a list of related videos.
//  2. The mentions of one video are joined (group.go). Where that is in doubt
//     two finds stay apart: that costs a download, which the library then knows
//     for a copy, whereas joining them would lose a video.
//  3. The page's own videos are chosen (choose.go) and described (describe.go).
//
// Rules go by evidence, and never by the name of a site.
package finder
