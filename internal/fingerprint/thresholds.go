package fingerprint

// Every threshold of the method is here, with its unit and the case that set it.
// Levels are grey levels, of 255. Shares are from 0 to 1. A distance is one less a
// correlation. The cases are classes of bench/dedup, or tests of this package.
//
// What defines a stored hash is not here, since it cannot be retuned: see hash.go,
// keypoint.go and sound.go.

// Sampling.
const (
	// A video up to shortSeconds is decoded whole, into at most maxFrames, no closer
	// than finestGap seconds: every frame of a 30 fps clip of 24 s.
	shortSeconds = 90
	maxFrames    = 720
	finestGap    = 1.0 / 32

	// shortestSceneSeconds is the longest that a long video goes unseen. A replaced
	// scene of 10 s must be noticed.
	shortestSceneSeconds = 9.8
	// Keyframes are taken from leastKeyframeGap to usualKeyframeGap seconds apart,
	// which keeps regular ones within that. Only past maxKeyframes are they further.
	leastKeyframeGap = 3
	usualKeyframeGap = 5
	usualKeyframes   = 360
	maxKeyframes     = 3600
	// A file with keyframes over sparsestKeyframeSeconds apart is decoded from end to end.
	sparsestKeyframeSeconds = 15
	// A long video also gives windowCount dense windows. Each is longer than the
	// gap between keyframes, so it holds one of any other copy's.
	windowCount   = 3
	windowSeconds = 10

	// A print keeps up to denseMoments of the dense frames, momentRate a second, and
	// detailedMoments of them in full. A mark is what most of those show.
	denseMoments    = 96
	momentRate      = 4
	detailedMoments = 5
	// A frame that is shown for over heldSeconds, as a slide is, gives several moments.
	heldSeconds = 1.5

	// flatLevels is the spread under which a picture shows nothing: compressed black has 1.
	flatLevels = 2
)

// Borders. Lines are of a frame of 128.
const (
	// Borders are sought in up to borderFrames, one for each second but at least leastBorderFrames.
	borderFrames      = 16
	leastBorderFrames = 4
	// A border of widestBorder lines is taken to be picture. A film of 2.35:1 in an
	// upright frame leaves 49 on each side.
	widestBorder        = 52
	narrowestInsetShare = 0.2
	// A black bar is no brighter than brightestBarLevel, which allows for a brightened
	// copy. Half a line that is faintInBarLevels off it is picture, as is one pixel
	// that is brightInBarLevels off: a night scene, or stars.
	brightestBarLevel = 48
	faintInBarLevels  = 5
	brightInBarLevels = 20
	// Of a line of a coloured frame, plainLineShare is within plainBorderLevels of one
	// level. Of a line of the picture at most pictureLineShare is: a grey road in a grey frame.
	plainBorderLevels = 3
	plainLineShare    = 0.93
	pictureLineShare  = 0.6
	// A blurred border ends in a step of blurStepLevels, along blurStepShare of it. Under
	// roughBlurShare of it bends by roughBlurLevels; a wooden table has several times that.
	blurStepLevels  = 2
	blurStepShare   = 0.45
	roughBlurLevels = 4
	roughBlurShare  = 0.08
	// No more than strayPixels of a blur bend by sharpBendLevels, even that of white digits on black.
	sharpBendLevels = 12
	strayPixels     = 20
)

// Keypoints.
const (
	// weakestKeypoint is a determinant, in levels squared: a blob of about 4 levels.
	weakestKeypoint = 1
	// patchInsideShare of a patch's reach must lie within the picture.
	patchInsideShare  = 0.85
	keypointsPerFrame = 12
	// They are sought in up to maxKeypointFrames dense frames, keypointGapSeconds
	// apart, and in as many lone ones. A frame costs 0.5 ms.
	maxKeypointFrames  = 128
	keypointGapSeconds = 0.23
	// A print has those of one frame in keypointFrameSeconds, within these bounds.
	keypointFrameSeconds   = 20
	minPrintKeypointFrames = 16
	maxPrintKeypointFrames = 64
	// It keeps keptPerKeypointFrame of each on average: an upright middle holds a quarter of them.
	keptPerKeypointFrame = 9
)

// Keys and probes. Bits are Hamming distances, of 63.
const (
	// A print has a key for up to maxLoneKeys keyframes, so that a clip finds its source.
	maxLoneKeys          = 1200
	maxDenseKeys         = 32
	keysPerKeypointFrame = 4
	maxSoundKeys         = 20
	// A hash within sameKeyBits of a key adds nothing: a still scene flickers by that much.
	sameKeyBits = 2

	// maxProbes keeps a look-up among a million videos under 50 ms.
	maxProbes      = 3600
	maxFrameProbes = 1900
	maxSoundProbes = 500
	maxViewFrames  = 128
	// leadingBits decide where a hash sorts in a large library. Probes that share
	// probePlaceBits would read the same keys.
	leadingBits    = 24
	probePlaceBits = 32
)

// Alignment in space. Shares are of the frame's sides, unless they are of areas.
const (
	// Hashes of unrelated pictures are about 31 bits apart, and under relatedHashBits
	// once in 100,000. A crop that is 5% off the guess gives about 12.
	relatedHashBits = 14
	// A keypoint agrees with a transform to within inlierShare: its scale is good to a tenth.
	inlierShare = 0.06
	// Of the hypotheses of each source, the best few are tried, if they have
	// weakHypothesisShare of the support of the best.
	maxViewHypotheses     = 3
	maxKeypointHypotheses = 3
	weakHypothesisShare   = 0.33
	// Registration bridges sameHypothesisShare with ease. Under sameFitShare, times are not fitted again.
	sameHypothesisShare = 0.015
	sameFitShare        = 0.004
	maxRefits           = 2

	// Two pictures share leastOfLargerShare of the larger's area, as the upright middle
	// of a wide film does, and leastOfSmallerShare of the smaller's.
	leastOfLargerShare  = 0.18
	leastOfSmallerShare = 0.55

	// Hypotheses are first judged on the best fittedPairs of this many frames. Up to
	// maxShortlisted go on, with shortlistShare of the best one's support: in a zoom,
	// a wrong scale fits nearly as well at a wrong time.
	shortlistMoments    = 16
	shortlistFrames     = 96
	shortlistLoneFrames = 200
	fittedPairs         = 6
	maxShortlisted      = 3
	shortlistShare      = 0.7
	// plainerWinsRatio is by how much a placement must beat a plainer one. A free
	// parameter gains up to 3% from noise.
	plainerWinsRatio = 1.05

	// A frame is described by descriptorSide² means over describedShare of each side. Under
	// thumbSufficesShare of a side, as in an upright layout, a thumbnail has too few.
	descriptorSide     = 12
	describedShare     = 0.9
	thumbSufficesShare = 0.6

	// Registration fits registeredShare of each side, on thumbnails and then on detailed frames.
	registeredShare = 0.88
	coarseFitSide   = 20
	fineFitSide     = 40
	// Levels are matched on the pixels within outlierRatio times the mean difference, unless those
	// hold under leastInlierVariance of the picture's: a watermark on a grey road, or digits on black.
	outlierRatio        = 2.5
	leastInlierVariance = 0.02
	// A fit that moves by furthestFitShare has lost its way.
	furthestFitShare = 0.15
	// A fit within plainPixels of no crop is none, and so is one within plainShare that
	// does not beat it by plainMisfitRatio: CRF 38 pulls a smooth picture that far.
	plainPixels      = 0.15
	plainShare       = 0.05
	plainMisfitRatio = 1.15
	// A tilt is of leastTiltDegrees, and fits tiltedMisfitRatio times as well as none.
	leastTiltDegrees  = 0.4
	tiltedMisfitRatio = 1.25
)

// Alignment in time. A score is the logarithm of a ratio of distances.
const (
	// Frames of other shots are unrelatedDistance apart or more, and two encodings of one frame noiseDistance.
	unrelatedDistance = 0.3
	noiseDistance     = 0.002
	// mismatchScore is the least, so that a scene that matches outweighs a longer one that does not.
	mismatchScore = -0.3
	// backdropWeight is how much a still picture's likeness counts beside movement.
	backdropWeight = 0.1
	// maxSimilarityRows bounds the matrix: about 20 MB for two hours.
	maxSimilarityRows = 1400

	// A frame stands for frameReachSeconds to each side. A keyframe says a little, with
	// sameShotWeight, of sameShotSeconds: two long copies have theirs at other times.
	frameReachSeconds = 0.07
	sameShotSeconds   = 3
	sameShotWeight    = 0.15

	// Lines are drawn through one of maxOffsetAnchors, or two of maxSpeedAnchors.
	maxOffsetAnchors = 128
	maxSpeedAnchors  = 20
	// maxSpeed is a little over double speed, and its inverse under half.
	maxSpeed = 2.1
	// Another speed must drift by leastDriftSeconds, which the slack of a moment does
	// not cover, and gain leastRetimedGain in score. A still scene gains under 1.
	leastDriftSeconds = 0.12
	leastRetimedGain  = 1.5

	// A piece holds the moments that reach pieceScoreShare of their best score: in a slow
	// shot, the line from before a cut still earns about a third. It gains leastPieceGain
	// over leastPieceSeconds, and lies leastCutSeconds off the piece before.
	pieceScoreShare   = 0.5
	leastPieceGain    = 2.0
	leastPieceSeconds = 0.7
	leastCutSeconds   = 0.25
	piecewiseHandicap = 1.1
	maxStretches      = 32
	// Timelines with runnerUpShare of the best one's votes are inspected too.
	runnerUpShare = 0.9
	// A nudge must leave sharperRatio of the misfit. Compression moves a cell by cellNoiseLevels,
	// and one of a still picture by stillLevels, which must not pass for a better fit.
	sharperRatio    = 0.9
	cellNoiseLevels = 1
	stillLevels     = 0.5
)

// Looking again at a long query.
const (
	// checkpointReachSeconds covers the error of a line that was drawn through keyframes.
	checkpointReachSeconds = 1.5
	maxCheckpoints         = 6
	// maxCheckedFrames and momentsPerPass bound memory, to about 25 MB each.
	maxCheckedFrames = 1260
	momentsPerPass   = 200
	// Up to maxSecondChances moments that differ are decoded again, frame by frame.
	maxSecondChances = 24
	// A seek costs about as much as decoding seekSeconds of 360p.
	seekSeconds = 20
)

// Comparing frames.
const (
	// Frames under unrelatedCorrelation show different scenes, and neighbours under
	// sameShotCorrelation have a cut between them.
	unrelatedCorrelation = 0.6
	sameShotCorrelation  = 0.5
	// A picture may be slackFrames off its time after a change of frame rate, and
	// droppedSlackFrames if frames were dropped, from lowerRateRatio up.
	slackFrames        = 0.75
	droppedSlackFrames = 1.6
	lowerRateRatio     = 1.05
	maxSlackSeconds    = 0.5
	nextFrameSeconds   = 0.3
	// Some containers give a keyframe the time at which it is decoded, keyframeSlackSeconds early.
	keyframeSlackSeconds = 0.2

	// Tone is fitted on frames of toneCorrelation, away from black and white by
	// clippedLevels, within maxGain and maxShiftLevels. Beyond, it is another picture.
	toneCorrelation = 0.8
	clippedLevels   = 8
	maxGain         = 1.52
	maxShiftLevels  = 60
	// Within untouchedGain and untouchedLevels, tone was not changed at all.
	untouchedGain   = 0.03
	untouchedLevels = 3

	// Scaling and CRF 38 move a pixel by edgeLeeway of the contrast around it, and a
	// missing frame by motionLeeway of what moves there.
	edgeLeeway   = 0.12
	motionLeeway = 0.5
	// rimPixels from its edge, a pixel may blend a picture with its border.
	rimPixels = 1.2

	// A pixel differs starkly by starkLevels plus the noise, up to maxNoiseLevels, and
	// faintly by faintLevels. With differingShare of stark ones a frame is unlike.
	starkLevels    = 11
	faintLevels    = 5
	maxNoiseLevels = 6
	differingShare = 0.2
	// It is blemished by stark pixels that sum to blemishLevels plus blemishNoiseRatio times
	// the noise, as a hand in another place does. Under weakCorrelation, weakDifferingShare is enough.
	blemishLevels      = 18
	blemishNoiseRatio  = 5
	weakCorrelation    = 0.85
	weakDifferingShare = 0.05
	// Blemishes count once they last for blemishedRunMoments and blemishedRunSeconds,
	// and another scene from otherSceneSeconds. Less may be a flash.
	blemishedRunMoments = 3
	blemishedRunSeconds = 0.7
	otherSceneSeconds   = 0.45

	// A picture has features if leastFeaturePixels of its thumbnail bend by featureLevels.
	// Generated gradients have none, and only match within identicalLevels.
	featureLevels      = 8
	leastFeaturePixels = 8
	identicalLevels    = 1.2
)

// Framing.
const (
	// Frames whose corners are within sameFrameShare have the same framing.
	sameFrameShare = 0.02
	// A crop lies within its source to nestedShare of each side, or to nestedBorderShare
	// if borders had to be measured. It keeps leastCropShare of the area.
	nestedShare       = 0.99
	nestedBorderShare = 0.97
	leastCropShare    = 0.55
	// Whatever their borders, the two share leastSharedShare of the larger picture.
	leastSharedShare = 0.4
	// Bars are none if under falseBarShare of them differs from the other video: a watermark's worth.
	falseBarShare = 0.06
)

// Motion.
const (
	// A change is leastMovedPixels that move by movedLevels in both videos, or by
	// movedApartLevels more in one. CRF 38 flickers by up to 6.
	leastMovedPixels = 3
	movedLevels      = 8
	movedApartLevels = 14
	// Two encodings of one change agree to over sameChangeAgreement, and two signs
	// before one camera to under otherChangeAgreement.
	sameChangeAgreement  = 0.7
	otherChangeAgreement = 0.5
	// maxFadeGain is the fastest fade-in from one moment to the next.
	maxFadeGain = 8
	// A change within dissolveSeconds of a cut vouches for nothing. A shot with
	// longShotSeconds besides needs one that does.
	dissolveSeconds = 0.6
	longShotSeconds = 0.8
	// maxVouchers bounds the search for another shot of the same scene.
	maxVouchers = 64
)

// Marks, on a canvas of detailShare of a frame's pixels. Widths and heights are shares of the picture's.
const (
	detailShare = 0.75
	// A mark differs by markLevels plus markNoiseRatio times the noise, up to
	// maxMarkLevels, in leastMarkPixels. CRF 38 leaves no such pixels that last.
	markLevels      = 6
	markNoiseRatio  = 2
	maxMarkLevels   = 30
	leastMarkPixels = 4
	// Within sliverPixels of its rim, a reframed picture is too thin a strip to hold a caption.
	sliverPixels = 3
	// A corner has room for a site's name, or for a squarer logo.
	textMarkWidth, textMarkHeight = 0.45, 0.22
	logoMarkWidth, logoMarkHeight = 0.3, 0.32
	// Differences within markGapWidth and markGapHeight are one mark: two words, or two lines.
	markGapWidth, markGapHeight = 0.08, 0.04
	// A watermark may reach further than a corner, as a name across an upright video does. It
	// then starts within markMargin of an edge, ends within markReach of it, and covers up to
	// maxMarkArea. It is still a corner's if it is lopsidedMark nearer to one side than the other.
	markMargin   = 0.14
	markReach    = 0.4
	maxMarkArea  = 0.12
	lopsidedMark = 0.15
	// A mark's blur, and its colour, reach markHalo beyond what differs clearly.
	markHalo = 0.05
	// Outside the corners, the outlines that only the marked video has are outlineRatio times
	// those that only the other has. An outline is steeper by outlineLevels.
	outlineRatio  = 4
	outlineLevels = 10
	// Two lines of subtitles take subtitleHeight at the bottom, and a title titleHeight anywhere.
	subtitleHeight = 0.28
	titleHeight    = 0.35

	// The line of a letter stands out by strokeLevels. Text is sought to wordWidth beside a
	// difference. With oneSidedRatio times the other's, only one video has any.
	strokeLevels  = 30
	wordWidth     = 0.1
	oneSidedRatio = 3
	// Half-transparent letters of 12 pixels in 400 have strokes of over faintStrokeLevels,
	// which sum to leastFaintLevels.
	faintStrokeLevels = 4
	leastFaintLevels  = 20
	// A difference that is wider than stampWidth is more than a letter or two.
	stampWidth = 0.2
	// A small outlined title has strokes of only titleStrokeLevels. They sum to leastLetteringLevels,
	// plus titleBackdropRatio times those of a line above or below, leastTitleHeight away.
	titleStrokeLevels    = 12
	leastLetteringLevels = 60
	titleBackdropRatio   = 1.5
	leastTitleHeight     = 0.12
	// A mark that fills solidMarkShare of its box is a logo from solidMarkWidth, and
	// any other is text from letteredMarkWidth. One digit is narrower.
	solidMarkShare    = 0.7
	solidMarkWidth    = 0.045
	letteredMarkWidth = 0.07
	// A label in a corner, such as "Part 2" in red, has strokes that sum to leastLabelLevels, plus
	// labelBackdropRatio times those of the line further in, leastLabelHeight away.
	leastLabelLevels   = 50
	labelBackdropRatio = 4
	leastLabelHeight   = 0.085
	// The shorter of two labels has shortLabelShare of the longer's strokes: "cat" has 0.3 of
	// "elephant". A road's white line under a watermark has less.
	shortLabelShare = 0.25
	// A stroke is one video's own if it is bolder by ownStrokeLevels. Of two labels, the
	// shorter has labelStrokeShare of the longer's own strokes: "cat" and "elephant" have more.
	ownStrokeLevels  = 8
	labelStrokeShare = 0.04
	// A watermark hides strokes of a busy picture: up to busyStrokeShare of its own, or else it
	// changes the picture one way, to within these shares.
	busyStrokeShare     = 0.18
	solidMarkBalance    = 0.2
	letteredMarkBalance = 0.02

	// Small print is compared if leastEdgePixels of sharpEdgeLevels agree to cleanEdgeShare of
	// their contrast. Rougher compression leaves lasting flaws as large as a digit's.
	sharpEdgeLevels = 20
	leastEdgePixels = 100
	cleanEdgeShare  = 0.015
	// Another digit, 3 against 9 in a small font, changes leastDigitPixels by digitLevels plus
	// digitNoiseRatio times the noise, and by digitShare of the contrast plus
	// digitEdgeRatio times what other edges do.
	leastDigitPixels = 2
	digitLevels      = 3
	digitNoiseRatio  = 4
	maxDigitLevels   = 7
	digitShare       = 0.04
	digitEdgeRatio   = 10
)

// Colour, in colourCells² cells over colourShare of each side. Levels are of chroma.
const (
	colourCells = 12
	colourShare = 0.94
	// A cell may be off by colourLevels, saturationLeeway of its saturation and
	// colourEdgeLeeway of its contrast: a wrong colour matrix is, and a hue turned by
	// 30 degrees is more. Saturation may change by maxSaturationGain.
	colourLevels      = 4
	saturationLeeway  = 0.18
	colourEdgeLeeway  = 0.1
	maxSaturationGain = 1.55
	// Rough compression stains a small picture by colourNoiseLeeway of the noise in its brightness.
	colourNoiseLeeway = 0.5
	// Between frame rates, the nearest frame is up to half a frame out, and its cells
	// are off by that share of their movement: 10 frames a second made 7 is.
	colourMovementLeeway = 0.5
	// Other colours show in leastRecolouredCells, of over recolouredShare of the detailed
	// frames. At 7 frames a second, half of them may be a frame out.
	leastRecolouredCells = 2
	recolouredShare      = 0.6
	// A half-transparent logo tints what it covers by over logoColourLevels.
	logoColourLevels = 10
	// A coloured digit tints leastTintedPixels. It is sought only if other colours agree to
	// cleanColourLevels, as they do after light compression.
	leastTintedPixels = 6
	cleanColourLevels = 1.5
	// Sepia is brown by up to sepiaLevels. Under sepiaHighlightLevel, its tint follows
	// from its brightness to within monochromeLevels. Thin white letters are sepiaHighlightShare of a cell.
	sepiaHighlightShare = 0.02
	sepiaLevels         = 34
	sepiaHighlightLevel = 190
	monochromeLevels    = 1.5
)

// Sound. A spectrum is a tenth of a second.
const (
	// Up to maxHintLandmarks vote for an offset, from within sameLandmarkBits. Offsets
	// within soundAgreesSeconds are one.
	maxHintLandmarks   = 48
	sameLandmarkBits   = 10
	soundAgreesSeconds = 0.15
	// Encoders and editors shift sound against picture by up to soundSlackSpectra. The
	// same sound up to outOfStepShare of the stretch away does not speak against a copy.
	soundSlackSpectra = 3
	outOfStepShare    = 0.1
	leastSpectra      = 3
	// soundPieceSeconds of two long tracks are compared at a time.
	soundPieceSeconds = 600

	// Sound is compared to comparedDecibels under its loud passages, and to maskedDecibels
	// under its loudest band: AAC at 16 kbit/s drops the rest. It counts from
	// audibleDecibels above that, over at least leastBands.
	comparedDecibels = 35
	maskedDecibels   = 25
	audibleDecibels  = 6
	leastBands       = 4
	// A track that is clearlyAudibleDecibels above silence differs from a silent one.
	clearlyAudibleDecibels = 15

	// Spectra clash from clashDecibels apart, or clashRatio times the usual gap. Stretching
	// smears sound, so at another speed it takes retimedClashDecibels.
	clashDecibels        = 4
	clashRatio           = 4
	retimedClashDecibels = 7
	otherToneDecibels    = 20
	// One changed word, of otherWordSpectra, tells short videos apart. Long ones may have
	// a glitch of glitchSpectraPerSecond, up to maxGlitchSpectra: under half of 10 s.
	otherWordSpectra       = 2
	retimedWordSpectra     = 5
	glitchSpectraPerSecond = 0.05
	maxGlitchSpectra       = 30
	// Other speech clashes in over otherSoundShare, and another sentence in partlyOtherShare.
	otherSoundShare  = 0.3
	partlyOtherShare = 0.1

	// Tracks that vary by over steadyDecibels rise and fall together from
	// sameSoundCorrelation, and apart under otherSoundCorrelation.
	steadyDecibels        = 1
	sameSoundCorrelation  = 0.6
	otherSoundCorrelation = 0.35
	// To confirm anything, sound changes by livelyDecibels over all bands, for livelySeconds
	// and livelyShare of the time. A steady tone does not.
	livelyDecibels = 8
	livelySeconds  = 1
	livelyShare    = 0.1
)

// The verdict. Shares are of time.
const (
	// Picture alone must show leastSeconds and leastChanges: two signs before one camera
	// share less. At most unprovenShare may be shots in which nothing moves.
	leastSeconds  = 2.5
	leastChanges  = 3
	unprovenShare = 0.25
	// With otherMotionShare of the changes differing, it is another recording. Dropped
	// frames make up to strayMotionShare differ.
	otherMotionShare = 0.33
	strayMotionShare = 0.1
	// alikeShare of a copy has no blemish.
	alikeShare = 0.85
	// One silent shot at another speed must match for retimedShotShare: any two steady zooms
	// into one fractal are each other's part.
	retimedShotShare = 0.94
	// A keyframe or two prove a shared scene only at sameFrameCorrelation.
	sameFrameCorrelation = 0.98

	// A copy holds coveredShare of the longer video: a fifth may be cut, and a moment lost.
	// From longSeconds, longCoveredShare is enough, and each end may differ for
	// longFreeEndShare, up to longFreeEndSeconds. Otherwise freeEndSeconds: one moment.
	coveredShare       = 0.74
	longSeconds        = 120
	longCoveredShare   = 0.65
	longFreeEndShare   = 0.1
	longFreeEndSeconds = 120
	freeEndSeconds     = 0.35
	// An added intro or ending is up to introSeconds, and introRatio times the rest.
	introSeconds = 5.5
	introRatio   = 1.25
	// wholeShare of the shorter video makes it a clip, and cutCopyShare of the longer a copy with cuts.
	wholeShare   = 0.85
	cutCopyShare = 0.6

	// Episodes have ownBodyShare between a shared intro and ending: 4 s between two of 10.
	// With otherEndShare in common, a video with another end is a repost with another end card.
	ownBodyShare  = 0.125
	otherEndShare = 0.8
	// The bodies of two episodes in one set may look the same for sameSetSeconds.
	sameSetSeconds = 1.5
	// An intro starts within atEndSeconds of the start. A cut is sought within cutReachSeconds.
	atEndSeconds    = 1.0
	cutReachSeconds = 0.15
)
