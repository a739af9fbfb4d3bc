// Package fingerprint recognises a video after re-encoding, trimming, mirroring,
// cropping or watermarking, by its picture and its sound.
//
// # The steps
//
//  1. [Extract] decodes a bounded [Sample] of a new file.
//  2. Package index looks up the sample's hashes, and returns the few stored
//     videos that may be the same.
//  3. [Sample.Compare] lines the sample up with the [Print] of each, in time
//     and space, and then looks for any reason not to merge the two.
//  4. For a duplicate, package quality says which of the two files to keep.
//
// Only the last step needs the stored video's file. docs/duplicates.md describes
// the method and the stored format.
//
// # Verdicts
//
// A [Duplicate] has nothing against it, and is merged. A [Possible] copy shares
// footage but differs somehow, and is flagged for a person. Anything else is
// [Different]. The sentences in verdict.go are the reasons, in the order tried.
//
// # Terms
//
// What is kept of a video:
//
//   - A sample is what was decoded of a new file. It lives in memory.
//   - A print is the part of a sample that the library stores.
//   - A frame is one picture, squeezed into a square. Each has a 32×32 grey
//     thumb. A detailed one also has 128×128 grey pixels, and colour.
//   - A lone frame is a keyframe of a long video whose neighbours were not
//     decoded. A dense frame is one of a run.
//   - A moment is a frame that a print keeps.
//   - The content is the picture within any black bars.
//   - A track is the sound, as ten spectra a second.
//   - A signature is the hash of a picture, and a landmark that of the sound
//     after a sharp onset. A view is a guess at how a copy was cropped, with
//     the signatures that follow from it.
//
// How two videos are compared:
//
//   - Fresh means the new video, and stored the library's.
//   - A placement lays the fresh video over the stored one. Its offset is in
//     seconds, and its area is where the stored frame lies in the fresh one.
//   - The overlap is the time in which both run under a placement. The common
//     stretch is the overlap without any ends that differ.
//   - A stage is a pixel grid on which two placed frames are compared, and a
//     lens resamples a part of a frame onto it.
//   - A meeting is a moment with the fresh frames around the same time. Its
//     grade is alike, blemished (a part differs) or unlike.
//   - The excess is the part of a difference that no encoder would explain.
//   - Marks are differences that last: a watermark, a caption, other colours.
//   - A duet is two tracks laid against each other, and a hearing its result.
//   - The evidence is all that the pictures say. With the hearing it makes the
//     findings, from which the verdict follows.
package fingerprint
