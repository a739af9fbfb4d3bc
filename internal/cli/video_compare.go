package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

func newVideoCompareCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "compare A B",
		Short: "Explain whether two files are the same video",
		Long: `Explain whether two files are the same video, as if A were in the library and B
had just arrived. It needs no database and changes nothing.

The verdict is duplicate (the two would be one video), possible (both would be
kept, and flagged) or different. The exit code is 0 for all three.

Unless they are different, it also says what each file has that the other lacks,
and so which would stay and which would play once they are merged.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			tools, err := media.Open(cmd.Context(), media.Config{FFmpeg: p.cfg.FFmpeg, FFprobe: p.cfg.FFprobe})
			if err != nil {
				return err
			}
			result, err := compareFiles(cmd.Context(), tools, args[0], args[1])
			if err != nil {
				return err
			}
			return p.print(result, result.write)
		},
	}
}

// comparison is what video compare prints.
type comparison struct {
	fingerprint.Match
	// Files is nil for different videos.
	Files *keptFiles `json:"files,omitempty"`
}

// keptFiles is what a merge of A and B would leave.
type keptFiles struct {
	// Stays is "a", "b" or "both", and Plays "a" or "b".
	Stays string   `json:"stays"`
	Plays string   `json:"plays"`
	AHas  []string `json:"a_has"`
	BHas  []string `json:"b_has"`
}

func newKeptFiles(c quality.Comparison) *keptFiles {
	k := &keptFiles{Stays: "a", Plays: "a", AHas: append([]string{}, c.AHas...), BHas: append([]string{}, c.BHas...)}
	if len(c.BHas) > 0 && !c.PreferA {
		k.Stays, k.Plays = "b", "b"
	}
	if len(c.AHas) > 0 && len(c.BHas) > 0 {
		k.Stays = "both"
	}
	return k
}

func compareFiles(ctx context.Context, tools *media.Tools, a, b string) (comparison, error) {
	var (
		paths = [2]string{a, b}
		files = [2]quality.File{{Path: a}, {Path: b}}
		sizes [2]int64
	)
	for i, path := range paths {
		stat, err := os.Stat(path)
		if err != nil {
			return comparison{}, fileError(path, err)
		}
		if !stat.Mode().IsRegular() {
			return comparison{}, fmt.Errorf("%s is not a file; compare takes two video files", path)
		}
		sizes[i] = stat.Size()
		if files[i].Info, err = tools.Probe(ctx, path); err != nil {
			return comparison{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	if sizes[0] == sizes[1] {
		sumA, _, errA := backend.HashFile(a)
		sumB, _, errB := backend.HashFile(b)
		if err := errors.Join(errA, errB); err != nil {
			return comparison{}, err
		}
		if sumA == sumB {
			match := fingerprint.Match{
				Verdict: fingerprint.Duplicate, Reason: fingerprint.ReasonSame, Speed: 1, Overlap: 1, Score: 1,
				Explanation: "The files are the same, byte for byte.",
			}
			return comparison{match, newKeptFiles(quality.Comparison{})}, nil
		}
	}
	g, both := errgroup.WithContext(ctx)
	for i, path := range paths {
		g.Go(func() (err error) {
			if files[i].Sample, err = fingerprint.Extract(both, tools, path, files[i].Info); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return comparison{}, err
	}
	files[0].Print = files[0].Sample.Print()
	match, err := files[1].Sample.Compare(ctx, files[0].Print)
	if err != nil || match.Verdict == fingerprint.Different {
		return comparison{Match: match}, err
	}
	richer, err := quality.Compare(ctx, tools, files[0], files[1])
	if richer.LabelsDiffer {
		match = match.WithOtherLabel()
	}
	return comparison{match, newKeptFiles(richer)}, err
}

func (c comparison) write(w io.Writer) {
	m := c.Match
	var t term.Table
	t.Field("Verdict", m.Verdict)
	t.Field("Reason", m.Reason)
	t.Field("Why", m.Explanation)
	if m.Overlap > 0 {
		switch {
		case len(m.Stretches) > 1 || m.Reason == fingerprint.ReasonSharedScenes:
			for _, s := range m.Stretches {
				t.Field("Stretch", fmt.Sprintf("%.1f to %.1f s of A is %.1f to %.1f s of B", s.StoredStart, s.StoredEnd, s.Start, s.End))
			}
		case math.Abs(m.Offset) < 0.05:
			t.Field("Offset", "none")
		case m.Offset > 0:
			t.Field("Offset", fmt.Sprintf("B starts %.1f s into A", m.Offset))
		default:
			t.Field("Offset", fmt.Sprintf("A starts %.1f s into B", -m.Offset/m.Speed))
		}
		t.Field("Overlap", fmt.Sprintf("%.0f%% of the longer video", 100*m.Overlap))
		t.Field("Score", fmt.Sprintf("%.3f", m.Score))
		t.Field("Speed", when(m.Speed != 1, fmt.Sprintf("B plays %.2f times as fast", m.Speed)))
		t.Field("Mirrored", when(m.Mirrored, "yes"))
		t.Field("Turned", when(m.Turned != 0, fmt.Sprintf("B is turned %d° clockwise", m.Turned)))
	}
	if k := c.Files; k != nil {
		t.Field("A has", strings.Join(k.AHas, ", "))
		t.Field("B has", strings.Join(k.BHas, ", "))
		t.Field("If merged", k.sentence())
	}
	t.Write(w)
}

func (k *keptFiles) sentence() string {
	switch {
	case k.Stays == "both":
		return fmt.Sprintf("Both stay, as each has something that the other lacks. %s plays.", strings.ToUpper(k.Plays))
	case k.Stays == "b":
		return "B stays, as it has all that A has."
	case len(k.AHas) > 0:
		return "A stays, as it has all that B has."
	}
	return "A stays, as the two are equal and it came first."
}
