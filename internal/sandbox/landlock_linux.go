package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// firstVersionWithRefer is the first Landlock that can let a file move between folders.
const firstVersionWithRefer = 2

// restrictFiles enforces the policy with as much of Landlock as the kernel has.
// That also keeps this process from the memory and the variables of others.
func restrictFiles(p Policy) error {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("use Landlock: %w", err)
	}
	readDirs, readFiles := wholly(p, Read)
	writeDirs, writeFiles := wholly(p, Write)
	writable := landlock.RWDirs(writeDirs...).WithIoctlDev()
	if version >= firstVersionWithRefer {
		writable = writable.WithRefer()
	}
	// One set of rules for files and signals: a second would forbid every move.
	limits := landlock.Config{HandledAccessFS: landlock.V9.HandledAccessFS, Scoped: landlock.V9.Scoped}
	err = limits.BestEffort().Restrict(
		landlock.RODirs(readDirs...).WithResolveUnix().IgnoreIfMissing(),
		landlock.ROFiles(readFiles...).WithResolveUnix().IgnoreIfMissing(),
		writable.IgnoreIfMissing(),
		landlock.RWFiles(writeFiles...).WithIoctlDev().IgnoreIfMissing(),
	)
	if err != nil {
		return fmt.Errorf("restrict files with Landlock: %w", err)
	}
	return nil
}

// wholly lists the largest folders, and the other files, that have at least
// this access throughout.
func wholly(p Policy, access Access) (dirs, files []string) {
	mixed := p.mixed(access)
	candidates := p.paths()
	for dir := range mixed {
		entries, _ := os.ReadDir(dir) // what we cannot list stays closed
		for _, entry := range entries {
			candidates = append(candidates, filepath.Join(dir, entry.Name()))
		}
	}
	for _, path := range candidates {
		info, err := os.Lstat(path)
		switch {
		case err != nil, info.Mode()&fs.ModeSymlink != 0, mixed[path], p.inherited(path) < access:
		case info.IsDir():
			dirs = append(dirs, path)
		default:
			files = append(files, path)
		}
	}
	return dirs, files
}

// restrictSignals keeps signals and abstract sockets within the sandbox, from Linux 6.12.
func restrictSignals() error {
	if err := landlock.V6.BestEffort().RestrictScoped(); err != nil {
		return fmt.Errorf("restrict signals with Landlock: %w", err)
	}
	return nil
}
