package quality

// Footage.
const (
	// footageSeconds, plus one frame, is the least footage that keeps a file.
	// The matcher places a copy to within 0.2 s.
	footageSeconds = 0.25
	// retimedSlackFrames take the place of that one frame between files of other speeds.
	retimedSlackFrames = 3
	// slightFootageFrames chooses between files that are otherwise equal. A remux
	// may move the end by one frame.
	slightFootageFrames = 2.5
	// muchFootageShare of a video's length outweighs everything else. A viewer
	// takes a small whole video over a sharp 76% of it.
	muchFootageShare = 0.15
	// introSeconds is the longest added shot that counts as an intro or ending,
	// and is the most that the matcher merges.
	introSeconds = 5.5
)

// Sound.
const (
	// maxAudioTracks and maxChannels bound the work. A file with more tracks stays.
	maxAudioTracks = 16
	maxChannels    = 8
	// measureSoundSeconds of a track are measured.
	measureSoundSeconds = 12
	// silentPeak is a share of full scale: -60 dB. Encoded silence stays under -80.
	silentPeak = 0.001
	// soundSeconds is the least extra sound that keeps a file. Encoders pad a
	// track by up to 0.2 s, and a cut without re-encoding by up to 1 s.
	soundSeconds = 1.5
	// ownChannelShare of a channel's energy must be its own. Mono that was encoded
	// as stereo has under 0.1%.
	ownChannelShare = 0.005
	// A track is clearer if over lostBandwidthHz it is above audibleDecibels and
	// the other is lostDecibels lower. Resampling to 16 kHz takes away 8 kHz; AAC
	// at 96 kbit/s takes away under 1.
	lostBandwidthHz = 3000
	audibleDecibels = -65
	lostDecibels    = 15
)

// Sampling the picture.
const (
	// bursts of burstSeconds are decoded. Each is long enough to hold the matching
	// frame when the files are lined up 0.2 s wrong.
	bursts          = 4
	burstSeconds    = 0.5
	couplesPerBurst = 3
	// These bound memory: a burst of 4K video has 7 frames.
	maxFrameRate   = 120
	maxFrameSide   = 8192
	maxBurstBytes  = 96 << 20
	minBurstFrames = 3
	// sequentialSeconds is how far into a file that cannot seek its bursts may lie.
	sequentialSeconds = 60
	// broadcastLeadSeconds covers the gap between keyframes in a file with no
	// index. x264's default is 10 s at 25 frames a second.
	broadcastLeadSeconds = 12
	// minLikeness is the correlation under which two frames are of different moments.
	minLikeness = 0.75
	// A couple that is worseRatio as unlike as the best of its burst is a frame out.
	// Keyframes and other frames differ by about 2.
	worseRatio = 5
)

// Frame rate and colour. Levels are of 255.
const (
	// movingLevels is the mean step between frames under which repeats cannot be
	// told from new frames. A still scene's compression noise is about 0.2.
	movingLevels = 0.3
	// repeatShare of the mean step is the most by which a repeated frame differs
	// once it has been encoded again.
	repeatShare = 0.35
	// Where the mean step is under livelyLevels, a repeat may differ by more than
	// that share, as in a slow shot of a flower. The file with fewer frames must
	// then also move more jerkily.
	livelyLevels = 3
	// maxStepRatio, of the mean step, is the most that counts: a quarter of the frames.
	maxStepRatio = 4
	// moreFramesRatio tells 30 frames a second from 25, but not 25 from 24.
	moreFramesRatio = 1.12
	// From fluidFPS up, the rate of film, a cleaner picture plays before more frames.
	fluidFPS = 23
	// A file has colour if its colours spread over colourLevels, and the other
	// lacks it under greyShare of that. Halved saturation is still colour.
	colourLevels = 1.0
	greyShare    = 0.25
	// Compression turns no part of a sepia picture blue or green by coldLevels.
	coldLevels = 4
)

// Margins. Shares are of the picture's width or height.
const (
	// marginShare is the narrowest margin that counts. A 5% crop takes 2.5% off
	// each side, and the matcher places an edge to within 1%.
	marginShare = 0.012
	// maskedShare is the narrowest bar that may hide picture. The matcher may take
	// 2% of a dark picture for a bar.
	maskedShare = 0.03
	// bleedShare is how far compression smears a picture into its bar.
	bleedShare = 0.02
	// The lines of a bar usually vary by under blankLevels, and none by
	// markedLevels, as one with lettering does. Black is 16, and under blackLevel.
	blankLevels  = 1.5
	markedLevels = 6
	blackLevel   = 32
	// No line of a blurred border bends by blurredLevels from one 64th to the next.
	// Small lettering does by over 20.
	blurredLevels = 9
	// The matcher finds a border to within borderShare.
	borderShare = 0.04
	// A seam is a step seamRatio times that between other lines, each seamLineShare thick.
	seamRatio     = 2.5
	seamLineShare = 0.005
)

// Marks, on a grid of 96×96.
const (
	// A mark has markPixels that differ by markLevels, plus markNoiseRatio times
	// the usual difference, plus edgeLeeway of the contrast that both files have
	// there. CRF 38 leaves no such pixels; half-transparent lettering leaves dozens.
	markPixels     = 6
	markLevels     = 10
	markNoiseRatio = 4
	edgeLeeway     = 0.5
	// markOwnerRatio is how much plainer a mark's outline is in the file that has
	// it. Two labels that read differently come out near 1.
	markOwnerRatio = 1.5
	// toneLevels is the least change of brightness. CRF 38 shifts areas by up to 2.5.
	toneLevels = 3
	// Video ranges from 16 to 235, so what is within burntLevels of 0 or 255 was pushed there.
	// A fifth more contrast burns out over leastBurntShare of a picture with a sky or white letters.
	burntLevels     = 8
	leastBurntShare = 0.005
)

// Spots that differ in a still. Shares of a length are of its shorter side.
const (
	// maxStillSide leaves a label that is a 20th of a wide picture's height 18 pixels.
	maxStillSide = 640
	// Frames that are placed within sameFrameShare of each other are the same frame.
	sameFrameShare = 0.002
	// Other frames may be misplaced by misplacedShare, which hides a digit but not a word.
	misplacedShare = 0.015
	// Levels are matched on the fittedShare of the pixels that agree best. A mark covers up to 12%.
	fittedShare = 0.85
	// A pixel differs by over spotLevels, plus a share of its contrast: leastLeeway, and
	// flawRatio times the usual share. Even a flat area counts as having flatContrast levels.
	spotLevels   = 6
	leastLeeway  = 0.1
	flawRatio    = 5
	flatContrast = 30
	// It also differs by flickerRatio times the flicker within flickerPixels: a patch of snow does not.
	flickerRatio  = 1.5
	flickerPixels = 2
	// Pixels within twice letterGapShare across, and twice lineGapShare down, are one spot.
	letterGapShare = 0.03
	lineGapShare   = 0.01
	// It has leastSpotPixels.
	leastSpotPixels = 2
	// Two files may have maxSpots that are meant: a label, and a watermark each. Those exceed the
	// next standOutRatio times. At CRF 38 a dozen spots reach 2, and a digit mostly 4 or more.
	maxSpots      = 3
	standOutRatio = 2
	// No flaw reaches surePeak. The lines of a scoreboard may, and the first maxSureSpots of those count.
	surePeak     = 6
	maxSureSpots = 8
)

// Labels. The cases are those of bench/dedup's class "one background, different labels".
const (
	// A label's spot exceeds the bar leastPeak times: a 3 against a 4, 11 pixels high, does so 1.5
	// times. One more encoding smears such letters by sureRecodedPeak, and CRF 38 or sepia by sureRoughPeak.
	leastPeak       = 1.4
	sureRecodedPeak = 1.9
	sureRoughPeak   = 4.5
	// A line of text is from leastLineShare to maxLineShare high. The letters that two labels share are
	// sought to lineReachRatio times its height beside a spot, and backdropLines to each side are picture.
	leastLineShare = 0.05
	maxLineShare   = 0.4
	lineReachRatio = 1.5
	backdropLines  = 2
	// A spot that is wordRatio times as wide as high has several letters.
	wordRatio = 2
	// strokeRadiusShare takes in bold letters that are an 8th of the picture's height.
	strokeRadiusShare = 0.02
	// An ink's strokes reach strokeShare of the largest difference, and it has minorInkShare of the
	// first ink's energy. Its colour is taken where they are within boldShare of the boldest.
	strokeShare   = 0.45
	minorInkShare = 0.3
	boldShare     = 0.7
	// A pixel of a thin letter is covered to inkCoverShare. On a darker part of the picture, a black
	// letter stands out by faintStrokeShare of the boldest. A file lacks a stroke under lackedStrokeShare.
	inkCoverShare     = 0.65
	faintStrokeShare  = 0.35
	lackedStrokeShare = 0.7
	// The shorter label has shortLabelShare of the longer's own strokes: most of "cat" lies on
	// "elephant". Or the two share sharedLettersShare of that: "Clip 1" and "Clip 12".
	shortLabelShare    = 0.06
	sharedLettersShare = 0.4
	// Either must also outdo the picture's own strokes in that ink, by these ratios: a road has white lines.
	otherLettersBackdrop = 0.3
	sameLettersBackdrop  = 2
)

// Detail. A lead and being apart are explained in detail.go.
const (
	// Of up to maxTilesAcross² places, tilesPerCouple are compared.
	maxTilesAcross = 32
	tilesPerCouple = 80
	// largerRatio, each way, is the least by which a picture counts as larger. A 10%
	// crop that was scaled back up is 1.11. Within sameScaleShare, blocks compare.
	largerRatio    = 1.15
	sameScaleShare = 0.02
	// A strong wave is strongRatio times its tile's noise. At 2.5, the noise that
	// x264's fastest preset adds passed for detail.
	strongRatio = 4
	// weakWaveShare of all difference counts against a lead, so that a handful of
	// strong waves cannot give a large one.
	weakWaveShare = 0.05
	// roundingLevels is the size of the waves that rounding to 8 bits makes.
	roundingLevels = 0.05
	// maxGain leaves out tiles that a change of contrast has burnt out.
	maxGain = 1.5
	// Blockiness adds blockWeight of its difference, up to maxBlockier, to a lead.
	// It is what shows up an encoder that does not smooth its blocks.
	blockWeight = 0.5
	maxBlockier = 0.3
	// On the tuning half, originals led their copies by about 0.15, and no copy led
	// its original by more than 0.01.
	likelyLead = 0.02
	sureLead   = 0.07
	// In the medium octave, a remux is 0 apart, CRF 12 about 0.02, CRF 23 from 0.07
	// to 0.2, and CRF 38 from 0.27 to 0.9.
	sameApart    = 0.002
	visibleApart = 0.03
	damagedApart = 0.25
	// A picture is smooth if its medium octave is under smoothRatio of its coarse
	// one: drawn waves have 0.28, a soft-focus flower 0.5. Its finest octave is then
	// only noise, unrelatedApart. Enlarging gives more than blurLead.
	smoothRatio    = 0.4
	unrelatedApart = 1.0
	blurLead       = 0.2
	// A larger file that trails still stays if it has enough in the octave beyond
	// the smaller's finest, against that one. Enlarging and encoding leave up to 0.69
	// there, and put the files under scaledApart. Further apart, the larger may be
	// a real picture that was badly compressed, and less is asked of it.
	finerEnlarged = 0.75
	finerDamaged  = 0.4
	scaledApart   = 0.15
)
