// Package identity gives source ids to items that came without one.
//
// Such an item arrives with a guess, made from its page or from its link less
// what looks like a signature. Two videos may share a guess, and one video may
// have a new link every day. So a crawler remembers which link each id stands
// for, and a new link under a known guess gets an id of its own and is
// downloaded, unless there is a reason to take it for a known video:
//
//   - Downloads have shown it: links that differed in just the same parts
//     brought the same bytes.
//   - Only its expiry and signature have changed since an earlier listing.
//   - A feed or a sitemap and the video's own page name it alike.
//   - The guess was on the seen list before any link was recorded for it.
//
// The second and the last are assumptions. When two links of one listing fit
// the same assumption, it is dropped and both are downloaded.
//
// A listing is one pass over all that a source offers: a script's round, or a
// recipe's whole run.
package identity
