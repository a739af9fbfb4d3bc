package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/reelin-dev/reelin/internal/cli/term"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

func newVideoCompareCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "compare A B",
		Short: "Explain whether two files are the same video",
		Long: `Explain whether two files are the same video, as if A were in the library and B
had just arrived. It needs no database and changes nothing.

The verdict is duplicate (B would be merged into A), possible (both would be
kept, and flagged) or different. The exit code is 0 for all three.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			tools, err := media.New(media.Config{FFmpeg: p.cfg.FFmpeg, FFprobe: p.cfg.FFprobe})
			if err != nil {
				return err
			}
			match, err := compareFiles(cmd.Context(), tools, args[0], args[1])
			if err != nil {
				return err
			}
			return p.print(match, func(w io.Writer) { writeMatch(w, match) })
		},
	}
}

func compareFiles(ctx context.Context, tools *media.Tools, a, b string) (fingerprint.Match, error) {
	var (
		paths   = [2]string{a, b}
		infos   [2]media.Info
		samples [2]*fingerprint.Sample
		sizes   [2]int64
	)
	for i, path := range paths {
		stat, err := os.Stat(path)
		if err != nil {
			return fingerprint.Match{}, fileError(path, err)
		}
		if !stat.Mode().IsRegular() {
			return fingerprint.Match{}, fmt.Errorf("%s is not a file; compare takes two video files", path)
		}
		sizes[i] = stat.Size()
		if infos[i], err = tools.Probe(ctx, path); err != nil {
			return fingerprint.Match{}, fmt.Errorf("%s: %w", path, err)
		}
	}
	if sizes[0] == sizes[1] {
		sumA, _, errA := backend.HashFile(a)
		sumB, _, errB := backend.HashFile(b)
		if err := errors.Join(errA, errB); err != nil {
			return fingerprint.Match{}, err
		}
		if sumA == sumB {
			return fingerprint.Match{Verdict: fingerprint.Duplicate, Overlap: 1, Score: 1, Explanation: "The files are the same, byte for byte."}, nil
		}
	}
	g, both := errgroup.WithContext(ctx)
	for i, path := range paths {
		g.Go(func() (err error) {
			if samples[i], err = fingerprint.Extract(both, tools, path, infos[i]); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return fingerprint.Match{}, err
	}
	return samples[1].Compare(ctx, samples[0].Print())
}

func writeMatch(w io.Writer, m fingerprint.Match) {
	var t term.Table
	t.Field("Verdict", m.Verdict)
	t.Field("Why", m.Explanation)
	if m.Overlap > 0 {
		switch {
		case math.Abs(m.Offset) < 0.05:
			t.Field("Offset", "none")
		case m.Offset > 0:
			t.Field("Offset", fmt.Sprintf("B starts %.1f s into A", m.Offset))
		default:
			t.Field("Offset", fmt.Sprintf("A starts %.1f s into B", -m.Offset))
		}
		t.Field("Overlap", fmt.Sprintf("%.0f%% of the longer video", 100*m.Overlap))
		t.Field("Score", fmt.Sprintf("%.3f", m.Score))
		t.Field("Mirrored", when(m.Mirrored, "yes"))
	}
	t.Write(w)
}
