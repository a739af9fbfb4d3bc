package main

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/bits"
	"os/exec"
	"path/filepath"
	"slices"
)

// The baseline is Stash's method, written from a description of it: 25 frames
// tiled into one picture, whose 64-bit cosine hash stands for the video.
const (
	stashFrames = 25
	stashSide   = 64
	stashTiling = "tile=5x5,scale=64:64:flags=bilinear,format=gray"
)

type stashPrint struct {
	hash    uint64
	seconds float64
}

func (a stashPrint) matches(b stashPrint) bool {
	return bits.OnesCount64(a.hash^b.hash) <= 4 && math.Abs(a.seconds-b.seconds) <= 1
}

func ffmpeg(ctx context.Context, stdin []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "ffmpeg", slices.Concat([]string{"-v", "error", "-nostdin", "-y"}, args)...)
	var said bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &said
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("ffmpeg %q: %w: %s", args, err, &said)
	}
	return out, nil
}

// stashBySeeking starts ffmpeg for each frame, as Stash does.
func stashBySeeking(ctx context.Context, path string, seconds float64) (stashPrint, error) {
	var frames []byte
	for i := range stashFrames {
		at := seconds * (0.05 + 0.9*float64(i)/stashFrames)
		frame, err := ffmpeg(ctx, nil, "-ss", fmt.Sprint(at), "-i", path, "-frames:v", "1", "-vf", "scale=160:-2", "-c:v", "bmp", "-f", "rawvideo", "-")
		if err != nil {
			return stashPrint{}, err
		}
		frames = append(frames, frame...)
	}
	sheet, err := ffmpeg(ctx, frames, "-f", "bmp_pipe", "-i", "-", "-vf", stashTiling, "-f", "rawvideo", "-")
	return stashPrint{cosineHash(sheet), seconds}, err
}

// stashInOnePass takes the same frames from a short file with one ffmpeg.
func stashInOnePass(ctx context.Context, path string, seconds float64) (stashPrint, error) {
	pick := fmt.Sprintf("select='gte(t,%g+%g*selected_n)',scale=160:-2,", 0.05*seconds, 0.9*seconds/stashFrames)
	sheet, err := ffmpeg(ctx, nil, "-threads", "1", "-i", path, "-an", "-vf", pick+stashTiling, "-frames:v", "1", "-f", "rawvideo", "-")
	return stashPrint{cosineHash(sheet), seconds}, err
}

// cosineHash sets a bit for each of the lowest 8×8 coefficients above their median.
func cosineHash(pix []byte) (hash uint64) {
	var wave [8][stashSide]float64
	for k := range wave {
		for i := range stashSide {
			wave[k][i] = math.Cos(math.Pi * float64(k) * (float64(i) + 0.5) / stashSide)
		}
	}
	var coefficients [64]float64
	for n := range coefficients {
		for i, v := range pix[:min(len(pix), stashSide*stashSide)] {
			coefficients[n] += float64(v) * wave[n%8][i%stashSide] * wave[n/8][i/stashSide]
		}
	}
	sorted := slices.Sorted(slices.Values(coefficients[:]))
	for n, c := range coefficients {
		if c > (sorted[31]+sorted[32])/2 {
			hash |= 1 << n
		}
	}
	return hash
}

// stashPreview makes twelve pieces of 0.75 s, joins them and takes a screenshot.
func stashPreview(ctx context.Context, path string, seconds float64, dir string, encoder ...string) error {
	var list bytes.Buffer
	for i := range 12 {
		piece := filepath.Join(dir, fmt.Sprintf("piece-%d.mp4", i))
		fmt.Fprintf(&list, "file 'file:%s'\n", piece)
		args := []string{"-ss", fmt.Sprint(seconds * float64(i) / 12), "-i", path, "-t", "0.75", "-vf", "scale=640:-2", "-c:v", "libx264", "-pix_fmt", "yuv420p"}
		if _, err := ffmpeg(ctx, nil, slices.Concat(args, encoder, []string{piece})...); err != nil {
			return err
		}
	}
	if _, err := ffmpeg(ctx, list.Bytes(), "-f", "concat", "-safe", "0", "-protocol_whitelist", "file,pipe,fd", "-i", "-", "-c", "copy", filepath.Join(dir, "preview.mp4")); err != nil {
		return err
	}
	_, err := ffmpeg(ctx, nil, "-ss", fmt.Sprint(0.2*seconds), "-i", path, "-frames:v", "1", "-q:v", "2", filepath.Join(dir, "screenshot.jpg"))
	return err
}
