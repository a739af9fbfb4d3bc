// Package ingest takes an item from a link to a video, in three steps:
//
//	Download     gets the file, checks that it is a video, and stores it
//	Deduplicate  finds out whether the library has that video already
//	Publish      makes the previews unless it has them, and lists the video
//
// An item is pending until its first step, then running, and ends as imported,
// duplicate, failed or skipped. A step returns the status, and the next step
// follows only if that is still running. Errors are those of package fault.
//
// Each step may run twice, and on another host than the last: steps share
// nothing but the database and the stores. A ticket names one attempt at an
// item, so work that comes late changes nothing.
//
// # Copies
//
// A new item first reserves its hash, and is then indexed by its fingerprint.
// A rival is an item that got that far with the same footage. The later item
// waits for its rival, and takes over if the rival fails.
//
// An item whose fingerprint matches a video's is compared with the files that
// the video keeps. If they bear another label, it is no copy after all, and the
// search goes on. A copy is discarded if one of them covers it, which means that
// that file has everything that the item's has. Otherwise it becomes the main file
// or a version. [Versions] does the ranking, also for the user's own requests.
package ingest
