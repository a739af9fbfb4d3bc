package quality

// Footage.
const (
	// footageSeconds, plus one frame, is the least footage that keeps a file.
	// The matcher places a copy to within 0.2 s.
	footageSeconds = 0.25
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
	// measureSoundSeconds of a track are measured, and matchSoundSeconds tell
	// whether two tracks that do not play by default are the same.
	measureSoundSeconds = 12
	matchSoundSeconds   = 120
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
