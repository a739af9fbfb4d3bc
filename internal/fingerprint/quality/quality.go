// Package quality says what each of two files of the same footage has that the
// other lacks, so that the library discards a copy only if nothing goes with it.
//
// [Compare] lines the files up with package fingerprint, and then looks at their
// length, tracks, sound and picture. Each difference is an advantage of one
// file. A major advantage is a reason to keep that file. A minor one only
// chooses between files that have no major one. All thresholds are in limits.go.
//
// It also tells whether the files bear different labels. still.go sums up a few
// moments of both, spots.go finds where those differ, and labels.go looks there
// for lettering that both have.
package quality

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media"
)

// File is a video on this machine.
type File struct {
	Path string
	Info media.Info
	// Sample and Print are optional, and spare decoding. A Sample must have been
	// extracted from a file that is still in place. If it has been compared with
	// the other file's Print, the two are not lined up again.
	Sample *fingerprint.Sample
	Print  *fingerprint.Print
}

// Comparison is the answer of [Compare]. A covers B if BHas is empty.
type Comparison struct {
	// AHas and BHas say what each file has that the other lacks, weightiest
	// first, in short phrases such as "sound" or "7.2 s more footage".
	AHas, BHas []string
	// PreferA is set if A should play by default. It is false for equals.
	PreferA bool
	// LabelsDiffer is set if each has lettering that reads differently in the other, such
	// as "Part 1" and "Part 2". They may then be different videos, whatever their prints say.
	LabelsDiffer bool
}

// Compare says what each file has that the other lacks. The answer does not
// depend on which comes first. Files that cannot be lined up both have "other
// footage". A file that cannot be decoded is a fault.MediaError.
func Compare(ctx context.Context, tools *media.Tools, a, b File) (Comparison, error) {
	p := &pair{tools: tools, a: &side{File: a, pace: 1}, b: &side{File: b, pace: 1}}
	sideA, sideB := p.a, p.b
	if fixedOrder(a, b) < 0 {
		p.a, p.b = p.b, p.a
	}
	for _, step := range []struct {
		doing string
		do    func(context.Context) error
	}{
		{"lining up the two files", p.align},
		{"comparing the files' tracks", p.compareTracks},
		{"comparing the files' sound", p.compareSound},
		{"comparing the files' pictures", p.comparePictures},
		{"comparing the files from end to end", p.compareFootage},
	} {
		if err := step.do(ctx); err != nil {
			return Comparison{}, fmt.Errorf("%s: %w", step.doing, err)
		}
	}
	preferred := p.decide()
	return Comparison{AHas: sideA.phrases(), BHas: sideB.phrases(), PreferA: preferred == sideA, LabelsDiffer: p.labelsDiffer}, nil
}

// fixedOrder is positive if a is the longer file, or else the larger.
func fixedOrder(a, b File) int {
	return cmp.Or(
		cmp.Compare(a.Info.VideoDuration, b.Info.VideoDuration),
		cmp.Compare(a.Info.Width*a.Info.Height, b.Info.Width*b.Info.Height),
		cmp.Compare(a.Info.BitRate, b.Info.BitRate),
		cmp.Compare(a.Path, b.Path),
	)
}

// pair is a comparison under way. Its a is the first by [fixedOrder].
type pair struct {
	tools     *media.Tools
	a, b      *side
	alignment fingerprint.Alignment
	// stored is the side that the alignment takes for the library's.
	stored *side
	// retoned is set if the files differ in brightness or contrast.
	retoned      bool
	labelsDiffer bool
}

// side is one file of a pair, with what has been found out about it.
type side struct {
	File
	fingerprint.Extent
	// mirrored and turned, in degrees clockwise, are undone to make its frames fit the other's.
	mirrored bool
	turned   int
	// pace is how many of its seconds pass in one of a's.
	pace       float64
	tracks     []media.Track
	movement   movement
	advantages []advantage
}

// bothWays returns each side with the other.
func (p *pair) bothWays() map[*side]*side { return map[*side]*side{p.a: p.b, p.b: p.a} }

// rank orders advantages by what they are worth to a viewer, most first.
type rank int

const (
	muchFootage rank = iota
	anySound
	colour
	detail
	wholeFrame
	noMark
	frames
	highDynamicRange
	someFootage
	betterSound
	extraTrack
	highlights
	earlierCopy
	intro
	// otherContent is had by both files, so it favours neither.
	otherContent

	// The ranks from here on are minor.
	noBars
	slightDetail
	noRepeats
	slightFootage
)

type advantage struct {
	rank   rank
	phrase string
}

func (a advantage) minor() bool { return a.rank > otherContent }

// has records an advantage, once.
func (s *side) has(r rank, phrase string) {
	if !slices.Contains(s.phrases(), phrase) {
		s.advantages = append(s.advantages, advantage{r, phrase})
	}
}

func (s *side) hasRank(r rank) bool {
	return slices.ContainsFunc(s.advantages, func(a advantage) bool { return a.rank == r })
}

// either reports whether one of the files has an advantage of the rank.
func (p *pair) either(r rank) bool { return p.a.hasRank(r) || p.b.hasRank(r) }

// stays reports whether the side has a major advantage.
func (s *side) stays() bool {
	return slices.ContainsFunc(s.advantages, func(a advantage) bool { return !a.minor() })
}

// fps is how many frames it shows in one of a's seconds.
func (s *side) fps() float64 { return s.Info.FPS * s.pace }

func (p *pair) bothHave(phrase string) {
	p.a.has(otherContent, phrase)
	p.b.has(otherContent, phrase)
}

func (s *side) phrases() (phrases []string) {
	for _, a := range s.advantages {
		phrases = append(phrases, a.phrase)
	}
	return phrases
}

// decide returns the side that should play, or nil for equals. It leaves each
// side with the advantages that count.
func (p *pair) decide() *side {
	for s := range p.bothWays() {
		slices.SortStableFunc(s.advantages, func(a, b advantage) int { return cmp.Compare(a.rank, b.rank) })
	}
	leader := p.leader()
	var deciding []advantage
	if leader != nil {
		deciding = slices.Clone(leader.advantages[:1])
	}
	for s := range p.bothWays() {
		s.advantages = slices.DeleteFunc(s.advantages, advantage.minor)
	}
	switch aStays, bStays := len(p.a.advantages) > 0, len(p.b.advantages) > 0; {
	case aStays && bStays:
		return cmp.Or(leader, p.a)
	case aStays:
		return p.a
	case bStays:
		return p.b
	case leader != nil:
		leader.advantages = deciding
	}
	return leader
}

// leader returns the side with the weightiest advantage that the other cannot match.
func (p *pair) leader() *side {
	for r := range slightFootage + 1 {
		for s, other := range p.bothWays() {
			if s.hasRank(r) && !other.hasRank(r) {
				return s
			}
		}
	}
	return nil
}
