// Package fingerprint recognises a video, or a part of one, after it has been
// encoded again, cut, sped up, turned, cropped, framed or marked.
//
// As is usual in copy detection, the query is the new video and the reference
// is the library's. Only the query's file is needed; of the reference there is
// just its [Print]. docs/duplicates.md describes the outcome for users.
//
// # The method
//
//  1. Sample (sample.go). [Extract] decodes frames of 128×128 pixels, and sound
//     as ten spectra a second. A long video gives keyframes and three windows.
//     border.go finds the picture within bars, frames and blurred fills.
//  2. Hash (hash.go, keypoint.go, sound.go). There are three kinds, all the signs
//     of a patch's cosine transform: of a whole picture, of the patch around a
//     keypoint, which survives any crop or turn, and of the sound after an onset.
//  3. Look up (keys.go). Package index holds each print's [Print.Keys], and
//     returns the few videos that lie near the query's [Sample.Probes].
//  4. Align in space (hypothesis.go, align.go, register.go). Borders, near hashes
//     and RANSAC over matched keypoints propose affine transforms. Lucas-Kanade
//     registration refines them.
//  5. Align in time (timeline.go, piecewise.go). In the similarity matrix of the
//     two videos' frames a copy is a line, whose slope is its speed. A copy with
//     cuts or breaks, or a compilation, is several pieces of line.
//  6. Inspect (inspect.go, marks.go, colour.go, motion.go, listen.go). Alignment
//     only proposes, and would fit two recordings by one camera as well. So each
//     moment is now compared pixel by pixel, a few in detail, and so is the sound.
//     What watermark.go finds to be a watermark is left out of that.
//     A long query is decoded again at every moment of the reference (long.go).
//  7. Decide (verdict.go). The rules are tried in order, and each has a [Reason].
//     A pair is a [Duplicate] only if none of them speaks against it.
//
// For a duplicate, package quality then compares the two files. It may find labels
// that were too fine for a print, and so refute the verdict: [Match.WithOtherLabel].
// Otherwise it says which file to keep. Before it lets one go, [Alignment.Complete]
// compares what the print of a long video leaves out.
//
// # Retuning
//
// The thresholds are in thresholds.go. In bench/, `go run ./dedup -tuning DIR`
// prints each miss with its reason; -held-out judges the rest of the footage.
// A false merge loses a video, so it outweighs any number of misses.
//
// # Terms
//
//   - A sample is what was decoded of a file, and a print the part that is stored.
//   - A frame is one picture, squeezed into a square, with a 32×32 grey thumb. A
//     detailed one also has 128×128 grey pixels, and colour.
//   - A lone frame is a keyframe whose neighbours were not decoded. A dense frame
//     is one of a run. A moment is a frame that a print keeps.
//   - A transform takes a point of the reference's frame to the query's, and a line
//     relates their times. A segment is a span in which one line holds, and a
//     timeline a list of those. A placement is a transform with a timeline.
//   - A stretch is a span in which the two do show the same scene.
//   - A canvas is a pixel grid on which two placed frames are compared. The
//     residual is the part of their difference that no encoder would explain.
//   - Marks are differences that last. A watermark is one at the rim that only one
//     video has, and a label is lettering that both have and that reads differently.
//     Any but a watermark counts as a caption, and speaks against a merge.
package fingerprint
