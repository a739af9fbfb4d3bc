package download

import (
	"context"
	"net/http"
	"os"
	"slices"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/httpx"
)

// In returns a Downloader like d that works in another folder.
func (d *Downloader) In(dir string) (*Downloader, error) {
	return New(Config{Dir: dir, Media: d.media, MinFreeBytes: d.disk.reserve})
}

// Admit holds a download that another program makes to the limits of our own. It
// returns a fault once the bytes so far are too many, or the disk is too full.
func (d *Downloader) Admit(bytes int64, filter SizeFilter) error {
	if err := filter.checkMax(bytes); err != nil {
		return err
	}
	if lacksSpace(d.disk.check(0)) {
		return fault.New(fault.TooLarge, "the video does not fit in %s, beside the space that min_free keeps", d.dir)
	}
	return checkLimit(bytes)
}

// Join writes to out what Fetch would make of a picture and its sounds, given their
// links. They are files in dir, and each sound's URL is its name there. out must
// be on the Downloader's disk.
func (d *Downloader) Join(ctx context.Context, dir, picture string, sounds []Sound, languages []string, out string) error {
	client, err := httpx.New(httpx.Options{
		Wrap: func(http.RoundTripper) http.RoundTripper { return http.NewFileTransport(http.Dir(dir)) },
	})
	if err != nil {
		return err
	}
	defer client.Close()
	const base = "http://downloaded.invalid/"
	sounds = slices.Clone(sounds)
	for i := range sounds {
		sounds[i].URL = base + sounds[i].URL
	}
	defer d.Discard(out) //nolint:errcheck // or else the sweep does
	file, err := d.Fetch(ctx, client, Request{Key: out, URL: base + picture, Sounds: sounds, Languages: languages})
	if err != nil {
		return err
	}
	return os.Rename(file.Path, out)
}
