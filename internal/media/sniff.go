package media

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"syscall"

	"github.com/h2non/filetype"

	"github.com/reelin-dev/reelin/internal/fault"
)

// headBytes is as much as filetype's matchers look at.
const headBytes = 8192

// head is the beginning of a file.
type head []byte

// sniffed is what is known of a file before ffprobe sees it.
type sniffed struct {
	head   head
	size   int64
	ending ending
}

func sniff(path string) (sniffed, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO would block
	if err != nil {
		return sniffed{}, fmt.Errorf("opening the video: %w", err)
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return sniffed{}, fmt.Errorf("reading the video's size: %w", err)
	}
	if !stat.Mode().IsRegular() {
		return sniffed{}, fault.New(fault.NotAVideo, "this is not a regular file")
	}
	start, err := io.ReadAll(io.LimitReader(f, headBytes))
	if err != nil {
		return sniffed{}, fmt.Errorf("reading the video's first bytes: %w", err)
	}
	return sniffed{start, stat.Size(), findEnding(io.NewSectionReader(f, 0, stat.Size()))}, nil
}

// notVideo says what the file is when its first bytes rule out a video. Short
// signatures also occur by chance at the start of a transport or elementary
// stream, so everything doubtful is left to ffprobe.
func (h head) notVideo() string {
	if len(h) == 0 {
		return "empty"
	}
	kind, _ := filetype.Match(h)
	switch kind.Extension {
	case "jpg", "png", "gif", "webp", "heif", "avif":
		return fmt.Sprintf("a picture (%s)", kind.MIME.Value)
	}
	if brand := h.brand(); brand == "avif" || brand == "avis" {
		return "a picture (image/avif)"
	}
	switch text := bytes.TrimLeft(h, "\ufeff \t\r\n"); {
	case bytes.HasPrefix(text, []byte("#EXTM3U")), bytes.HasPrefix(text, []byte("ffconcat")):
		return "a playlist"
	case strings.HasPrefix(http.DetectContentType(text), "text/html"):
		return "a web page"
	}
	return ""
}

// describe names the content of a file that ffprobe turned down.
func (h head) describe() string {
	switch kind, _ := filetype.Match(h); {
	case kind.MIME.Type == "video", h.brand() != "":
		return "damaged or cut short"
	case kind != filetype.Unknown:
		return "of type " + kind.MIME.Value
	case strings.HasPrefix(http.DetectContentType(h), "text/"):
		return "text"
	}
	return "in no known format"
}

// encrypted finds an MP4 track under Common Encryption, which ffmpeg would
// decode into noise.
func (h head) encrypted() bool {
	_, table, _ := bytes.Cut(h, []byte("stsd"))
	return h.brand() != "" && len(table) >= 16 && string(table[12:16]) == "encv"
}

// brand is an ISO base media file's major brand.
func (h head) brand() string {
	if len(h) < 12 || string(h[4:8]) != "ftyp" {
		return ""
	}
	return string(h[8:12])
}

// container names the file's type. ffprobe's demuxer gives the family, and
// the signature tells apart the types that share a demuxer.
func (h head) container(demuxer string) (name, ext, mime string) {
	switch demuxer {
	case "mov":
		switch brand := h.brand(); {
		case brand == "qt  ", brand == "" && filetype.Is(h, "mov"):
			return "mov", "mov", "video/quicktime"
		case strings.HasPrefix(brand, "3g"):
			return "3gp", "3gp", "video/3gpp"
		}
		return "mp4", "mp4", "video/mp4"
	case "matroska":
		if filetype.Is(h, "webm") {
			return "webm", "webm", "video/webm"
		}
		return "matroska", "mkv", "video/x-matroska"
	case "mpegts":
		return demuxer, "ts", "video/mp2t"
	case "mpeg", "mpegvideo":
		return demuxer, "mpg", "video/mpeg"
	case "avi":
		return demuxer, "avi", "video/x-msvideo"
	case "flv", "live_flv":
		return "flv", "flv", "video/x-flv"
	case "asf":
		return demuxer, "wmv", "video/x-ms-wmv"
	case "ogg":
		return demuxer, "ogv", "video/ogg"
	case "rm":
		return demuxer, "rm", "application/vnd.rn-realmedia"
	case "mxf":
		return demuxer, "mxf", "application/mxf"
	case "yuv4mpegpipe":
		return "y4m", "y4m", "application/octet-stream"
	}
	return demuxer, demuxer, "application/octet-stream"
}
