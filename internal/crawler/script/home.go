package script

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reelin-dev/reelin/internal/sandbox"
	"github.com/reelin-dev/reelin/internal/storage/scratch"
)

// A script that could write to the user's home could have its code run outside
// the sandbox. So each crawler has a home of its own, for the files that it
// keeps between runs, with links to what is in the user's.

// homeSuffix tells our folders from what else may be in a folder named scripts.
const homeSuffix = ".home"

var homeName = regexp.MustCompile(regexp.QuoteMeta(homeSuffix) + `$`)

// ownFolders are where programs add files, so they are the crawler's own, and
// the links are inside them. Each comes after its parent.
var ownFolders = []string{".", ".cache", ".config", ".local", ".local/share", ".local/state"}

// browserCaches are the only caches that are linked. The others start empty,
// so that programs can write to them.
var browserCaches = []string{"ms-playwright", "puppeteer", "camoufox"}

// home returns a crawler's home, or "" if it has none that lasts.
func (h Host) home(crawlerID string) string {
	if h.Homes == "" || crawlerID != filepath.Base(crawlerID) {
		return ""
	}
	return filepath.Join(h.Homes, crawlerID+homeSuffix)
}

// RemoveHome deletes the files that a crawler's script has kept.
func (h Host) RemoveHome(crawlerID string) error {
	if err := scratch.RemoveAll(h.home(crawlerID)); err != nil {
		return fmt.Errorf("remove the home folder of crawler %s: %w", crawlerID, err)
	}
	return nil
}

// furnishHome makes the folder home, and links into it what the policy shows of
// the user's. What a script has put there stays.
func furnishHome(home, usersHome string, policy sandbox.Policy) error {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	// The script may have left links, which must not lead us out.
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, folder := range ownFolders {
		if root.MkdirAll(folder, 0o700) == nil && filepath.IsAbs(usersHome) {
			linkFolder(root, folder, usersHome, policy)
		}
	}
	return nil
}

// linkFolder brings one folder's links up to date. A name that the script has
// taken cannot be linked, which is as it should be.
func linkFolder(home *os.Root, folder, usersHome string, policy sandbox.Policy) {
	present, _ := fs.ReadDir(home.FS(), folder)
	for _, entry := range present {
		name := filepath.Join(folder, entry.Name())
		target, _ := home.Readlink(name)
		if _, err := os.Lstat(target); err != nil && target == filepath.Join(usersHome, name) {
			_ = home.Remove(name)
		}
	}
	users, _ := os.ReadDir(filepath.Join(usersHome, folder))
	for _, entry := range users {
		name := filepath.Join(folder, entry.Name())
		target := filepath.Join(usersHome, name)
		access := policy.Access(target)
		isCache := folder == ".cache" && !slices.Contains(browserCaches, entry.Name())
		if slices.Contains(ownFolders, name) || access == sandbox.Hidden || isCache && access != sandbox.Write {
			continue
		}
		_ = home.Symlink(target, name)
	}
}
