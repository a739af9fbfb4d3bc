// Package stash is the baseline of the fingerprint benchmarks: Stash's method,
// written from a description of it. It tiles 25 frames into one picture, whose
// 64-bit cosine hash stands for the video.
package stash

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

const (
	frameCount = 25
	side       = 64
	tiling     = "tile=5x5,scale=64:64:flags=bilinear,format=gray"
)

// Print is what Stash keeps of a video.
type Print struct {
	hash    uint64
	seconds float64
}

// Matches reports whether Stash would call the videos duplicates.
func (a Print) Matches(b Print) bool {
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

// BySeeking starts ffmpeg for each frame, as Stash does.
func BySeeking(ctx context.Context, path string, seconds float64) (Print, error) {
	var frames []byte
	for i := range frameCount {
		at := seconds * (0.05 + 0.9*float64(i)/frameCount)
		frame, err := ffmpeg(ctx, nil, "-ss", fmt.Sprint(at), "-i", path, "-frames:v", "1", "-vf", "scale=160:-2", "-c:v", "bmp", "-f", "rawvideo", "-")
		if err != nil {
			return Print{}, err
		}
		frames = append(frames, frame...)
	}
	sheet, err := ffmpeg(ctx, frames, "-f", "bmp_pipe", "-i", "-", "-vf", tiling, "-f", "rawvideo", "-")
	return Print{cosineHash(sheet), seconds}, err
}

// InOnePass takes the same frames from a short file with one ffmpeg.
func InOnePass(ctx context.Context, path string, seconds float64) (Print, error) {
	pick := fmt.Sprintf("select='gte(t,%g+%g*selected_n)',scale=160:-2,", 0.05*seconds, 0.9*seconds/frameCount)
	sheet, err := ffmpeg(ctx, nil, "-threads", "1", "-i", path, "-an", "-vf", pick+tiling, "-frames:v", "1", "-f", "rawvideo", "-")
	return Print{cosineHash(sheet), seconds}, err
}

// cosineHash sets a bit for each of the lowest 8×8 coefficients above their median.
func cosineHash(pix []byte) (hash uint64) {
	var wave [8][side]float64
	for k := range wave {
		for i := range side {
			wave[k][i] = math.Cos(math.Pi * float64(k) * (float64(i) + 0.5) / side)
		}
	}
	var coefficients [64]float64
	for n := range coefficients {
		for i, v := range pix[:min(len(pix), side*side)] {
			coefficients[n] += float64(v) * wave[n%8][i%side] * wave[n/8][i/side]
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

// Preview makes twelve pieces of 0.75 s, joins them and takes a screenshot.
func Preview(ctx context.Context, path string, seconds float64, dir string, encoder ...string) error {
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
