package media

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"time"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/fault"
)

const (
	minCoverSide   = 16 // anything smaller is a tracking pixel
	maxCoverSide   = 1280
	maxCoverPixels = 50_000_000
	// maxKeptCover is the largest JPEG that is stored as it came.
	maxKeptCover = 1 << 20
)

// Thumbnail turns a site's picture or a poster into a JPEG thumbnail. It returns
// nil if the bytes are no use as one. dir is scratch space.
func (t *Tools) Thumbnail(ctx context.Context, data []byte, dir string) ([]byte, error) {
	kind, _ := filetype.Match(data)
	if kind.MIME.Type != "image" && head(data).brand() != "avif" {
		return nil, nil
	}
	picture := decodeSmall(data, kind.Extension)
	keep := picture != nil && kind.Extension == "jpg" && len(data) <= maxKeptCover
	if picture == nil {
		converted, err := t.toPNG(ctx, data, dir)
		if err != nil && !fault.Is(err, fault.MediaError) {
			return nil, err
		}
		picture = decodeSmall(converted, "png")
	}
	if picture == nil || min(picture.Bounds().Dx(), picture.Bounds().Dy()) < minCoverSide {
		return nil, nil
	}

	opaque := image.NewRGBA(picture.Bounds())
	draw.Draw(opaque, opaque.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Rect, picture, image.Point{}, draw.Over)
	switch {
	case examine(shrink(opaque, tileSide)).blank():
		return nil, nil
	case keep:
		return data, nil
	}
	return encodeJPEG(opaque, 85), nil
}

// decodeSmall spares starting ffmpeg for the usual cover, a JPEG or PNG that
// needs no scaling. It returns nil for anything else.
func decodeSmall(data []byte, ext string) image.Image {
	decodeConfig, decode := png.DecodeConfig, png.Decode
	if ext == "jpg" {
		decodeConfig, decode = jpeg.DecodeConfig, jpeg.Decode
	}
	config, err := decodeConfig(bytes.NewReader(data))
	if err != nil || max(config.Width, config.Height) > maxCoverSide {
		return nil
	}
	picture, err := decode(bytes.NewReader(data))
	if err != nil {
		return nil
	}
	return picture
}

func (t *Tools) toPNG(ctx context.Context, data []byte, dir string) ([]byte, error) {
	// AVIF cannot be read from a pipe.
	path := filepath.Join(dir, "cover")
	defer os.Remove(path)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err := t.FFmpeg(ctx, Job{Stdout: &out, Timeout: time.Minute, Args: []string{
		"-protocol_whitelist", "file", "-format_whitelist", "jpeg_pipe,png_pipe,apng,webp_pipe,webp_anim,gif,gif_pipe,bmp_pipe,tiff_pipe,mov",
		"-max_pixels", fmt.Sprint(maxCoverPixels), "-err_detect", "explode", "-threads", "1", "-i", File(path),
		"-vf", fmt.Sprintf("scale='min(iw,%d)':'min(ih,%[1]d)':force_original_aspect_ratio=decrease,format=rgba", maxCoverSide),
		"-frames:v", "1", "-c:v", "png", "-compression_level", "0", "-threads", "1", "-f", "image2pipe", "pipe:1",
	}})
	return out.Bytes(), err
}
