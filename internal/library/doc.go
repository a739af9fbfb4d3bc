// Package library owns the videos: every write to a video, its copies, its
// claims and its fingerprint goes through it. docs/architecture.md has a diagram
// of a video's states.
//
// A video has one main file, which plays. Its other files are copies:
//
//   - A version is a copy that stays, since no other file has all that it has.
//   - Any other copy is covered by a file that stays. Its own file waits in the
//     trash, unless it is the user's, which is never erased.
//   - A flagged or kept copy is a note on two videos that look alike.
//
// A claim is someone's wish to keep a video: a crawler's, or the user's.
//
// This package never decodes. Callers look at the files first, with no lock
// held, and then bring their decision to a [Tx], which refuses it with
// [ErrChanged] if the video has changed meanwhile.
package library
