package ingest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/reelin-dev/reelin/internal/fault"
	"github.com/reelin-dev/reelin/internal/fingerprint"
	"github.com/reelin-dev/reelin/internal/fingerprint/quality"
	"github.com/reelin-dev/reelin/internal/library"
	"github.com/reelin-dev/reelin/internal/media"
	"github.com/reelin-dev/reelin/internal/storage"
	"github.com/reelin-dev/reelin/internal/storage/backend"
)

// contender is a file that may become a video's main one.
type contender struct {
	storage.File
	info media.Info
	// sample is made when it is first needed, and poster is the site's picture, if any.
	sample *fingerprint.Sample
	poster []byte
	// owner holds the previews that are made for it.
	owner storage.Owner
	// compared holds how it has compared with kept files, by their hashes.
	compared map[string]quality.Comparison
}

// rank compares a file with those that a video keeps. It is the one place that
// decides whether a file may go: only if another has everything that it has.
func (v *Versions) rank(ctx context.Context, files library.VideoFiles, c *contender) (library.Ranking, error) {
	rank := library.Ranking{Covers: map[string]string{}}
	var againstMain quality.Comparison
	for _, kept := range files.Kept() {
		comparison, err := v.compare(ctx, c, kept)
		if err != nil {
			return rank, err
		}
		if len(comparison.AHas) == 0 {
			return library.Ranking{CoveredBy: kept.SHA256, Note: coveredNote(comparison.BHas)}, nil
		}
		if len(comparison.BHas) == 0 {
			rank.Covers[kept.SHA256] = coveredNote(comparison.AHas)
		}
		if kept.SHA256 == files.Main.SHA256 {
			againstMain = comparison
		}
	}

	_, coversMain := rank.Covers[files.Main.SHA256]
	preferred := againstMain.PreferA && !files.Video.MainPicked
	switch {
	case files.Main.Missing:
		rank.Note = "The video's file was missing, and this one has taken its place."
	case coversMain || preferred:
		rank.Note = fmt.Sprintf("It is now the main file, since it has %s.", listed(againstMain.AHas))
	default:
		rank.Note = versionNote(againstMain.AHas)
		return rank, nil
	}
	var err error
	rank.Main, err = v.prepareMain(ctx, c, versionNote(againstMain.BHas))
	return rank, err
}

// uncompared is what each file is taken to have if the two cannot be compared.
var uncompared = []string{"content that could not be compared"}

// compare has the contender as A. It fails for a contender that is not a
// playable video, so that such a file displaces nothing.
func (v *Versions) compare(ctx context.Context, c *contender, kept library.File) (quality.Comparison, error) {
	if c.SHA256 == kept.SHA256 {
		return quality.Comparison{}, nil
	}
	path, err := v.decode(ctx, c)
	if err != nil {
		return quality.Comparison{}, err
	}
	if kept.Damaged {
		return quality.Comparison{AHas: []string{"no damage"}, BHas: uncompared, PreferA: true}, nil
	}
	if comparison, known := c.compared[kept.SHA256]; known {
		return comparison, nil
	}
	comparison, err := v.compareFiles(ctx, quality.File{Path: path, Info: c.info, Sample: c.sample}, kept)
	if _, failed := fault.As(err); failed {
		if defect := v.Vault.Check(ctx, kept.File); errors.Is(defect, backend.ErrMismatch) || errors.Is(defect, fs.ErrNotExist) {
			return comparison, library.ErrChanged
		}
		comparison = quality.Comparison{AHas: uncompared, BHas: uncompared}
	} else if err != nil {
		return comparison, fmt.Errorf("compare %s with %s: %w", c.Key, kept.Key, err)
	}
	if c.compared == nil {
		c.compared = map[string]quality.Comparison{}
	}
	c.compared[kept.SHA256] = comparison
	return comparison, nil
}

func (v *Versions) compareFiles(ctx context.Context, a quality.File, kept library.File) (quality.Comparison, error) {
	path, err := fetch(ctx, v.Vault, kept.File)
	if err != nil {
		return quality.Comparison{}, err
	}
	if _, local := v.Vault.Path(kept.File); !local {
		// Several copies of a video may be compared at once, and the first to
		// finish evicts the fetched file. So each reads it by a link of its own.
		defer v.Vault.Evict(kept.File)
		link := filepath.Join(v.Dir, rand.Text())
		if err := errors.Join(os.MkdirAll(v.Dir, 0o700), os.Link(path, link)); err == nil {
			defer os.Remove(link)
			path = link
		}
	}
	// A stored print spares decoding the kept file, and lining the two up again.
	stored, err := v.Library.PrintOfFile(ctx, kept.SHA256)
	if err != nil {
		return quality.Comparison{}, err
	}
	return quality.Compare(ctx, v.Media, a, quality.File{Path: path, Info: kept.Info, Print: stored})
}

// decode gives the contender its sample, and returns a local path of its file.
func (v *Versions) decode(ctx context.Context, c *contender) (string, error) {
	if v.Media == nil {
		return "", errNoFFmpeg
	}
	path, err := fetch(ctx, v.Vault, c.File)
	if err == nil && c.sample == nil {
		c.sample, err = fingerprint.Extract(ctx, v.Media, path, c.info)
	}
	return path, err
}

func (v *Versions) sample(ctx context.Context, file storage.File, info media.Info) (*fingerprint.Sample, error) {
	c := contender{File: file, info: info}
	_, err := v.decode(ctx, &c)
	return c.sample, err
}

// prepareMain makes what a main file needs. note is for the file that it displaces.
func (v *Versions) prepareMain(ctx context.Context, c *contender, note string) (*library.NewMain, error) {
	if _, err := v.decode(ctx, c); err != nil {
		return nil, err
	}
	previews, err := v.draftPreviews(ctx, c)
	if err != nil {
		return nil, err
	}
	return &library.NewMain{Print: c.sample.Print(), Previews: previews, Note: note}, nil
}

func coveredNote(keptHas []string) string {
	if len(keptHas) == 0 {
		return "It adds nothing to the file that stays."
	}
	return fmt.Sprintf("The file that stays has all of it, and %s.", listed(keptHas))
}

func versionNote(has []string) string {
	if len(has) == 0 {
		return "It is kept as a version."
	}
	return fmt.Sprintf("It is kept as a version, since it has %s.", listed(has))
}

// listed words "a, b and c".
func listed(phrases []string) string {
	last := len(phrases) - 1
	if last < 1 {
		return strings.Join(phrases, "")
	}
	return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
}
