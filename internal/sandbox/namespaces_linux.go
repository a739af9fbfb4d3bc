package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// unshare has a process start in new user and mount namespaces, as the same
// user. The kernel then keeps it from the memory, the variables and the open
// files of every process outside.
func unshare(attr *syscall.SysProcAttr) {
	attr.Cloneflags |= syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN}
	attr.UidMappings = sameIDs(os.Geteuid(), "/proc/self/uid_map")
	attr.GidMappings = sameIDs(os.Getegid(), "/proc/self/gid_map")
}

// sameIDs maps our own id to itself. Root maps every id that it has, so that
// it can still read other users' files, such as an interpreter in their home.
func sameIDs(own int, mapFile string) []syscall.SysProcIDMap {
	text, err := os.ReadFile(mapFile)
	if err != nil || os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

// layer is a mount that is ready to be laid over a path.
type layer struct {
	path   string
	access Access
	isDir  bool
	// tree is a detached copy of what is to show there. A hidden folder has none.
	tree int
	// links are a hidden folder's symbolic links, by name. They hold nothing,
	// and may be the way to something that is not hidden, as /dev/stderr is.
	links map[string]string
}

func (l layer) isHiddenDir() bool { return l.access == Hidden && l.isDir }

// mountView makes the mounts of this namespace show what the policy allows.
func mountView(p Policy) error {
	workDir, err := unix.Getwd()
	if err != nil {
		return fmt.Errorf("find the working folder: %w", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make the mounts private: %w", err)
	}
	layers, err := prepareLayers(p)
	if err != nil {
		return err
	}
	if p["/"] != Write {
		if err := setAttributes(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY); err != nil {
			return fmt.Errorf("make the mounts read-only: %w", err)
		}
	}
	for _, l := range layers {
		if err := l.mount(p.inherited(filepath.Dir(l.path)) == Hidden); err != nil {
			return fmt.Errorf("mount %s: %w", l.path, err)
		}
	}
	if p.inherited("/dev") == Hidden {
		mountTerminals()
	}
	for _, l := range layers {
		if !l.isHiddenDir() {
			continue
		}
		if err := setAttributes(unix.AT_FDCWD, l.path, 0, unix.MOUNT_ATTR_RDONLY); err != nil {
			return fmt.Errorf("make %s read-only: %w", l.path, err)
		}
	}
	// The working folder is still the one beneath the new mounts.
	return os.Chdir(workDir)
}

// prepareLayers copies what is to stay visible, before any of it is covered.
func prepareLayers(p Policy) ([]layer, error) {
	// A mount point cannot be renamed. Without one, a program could move a
	// folder that holds a hidden one, and find it in its new place the next time.
	pinned := p.mixed(Write)
	for dir := range pinned {
		p[dir] = Write
	}
	var layers []layer
	for _, path := range p.paths() {
		if path == "/" || p[path] == p.inherited(filepath.Dir(path)) && !pinned[path] {
			continue
		}
		l, err := newLayer(path, p[path])
		if errors.Is(err, fs.ErrNotExist) {
			delete(p, path) // removed since the rule was made
			continue
		} else if err != nil {
			return nil, fmt.Errorf("prepare %s: %w", path, err)
		}
		layers = append(layers, l)
	}
	return layers, nil
}

func newLayer(path string, access Access) (layer, error) {
	info, err := os.Stat(path)
	if err != nil {
		return layer{}, err
	}
	l := layer{path: path, access: access, isDir: info.IsDir()}
	if l.isHiddenDir() {
		l.links = linksIn(path)
		return l, nil
	}
	source, attributes := path, uint64(0)
	switch access {
	case Hidden: // a device that may not be opened
		source, attributes = os.DevNull, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV
	case Read:
		attributes = unix.MOUNT_ATTR_RDONLY
	}
	if l.tree, err = unix.OpenTree(unix.AT_FDCWD, source, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE); err != nil {
		return layer{}, err
	}
	return l, setAttributes(l.tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, attributes)
}

func linksIn(dir string) map[string]string {
	links := map[string]string{}
	entries, _ := os.ReadDir(dir) // what we cannot list has none for us
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		if target, err := os.Readlink(filepath.Join(dir, entry.Name())); err == nil {
			links[entry.Name()] = target
		}
	}
	return links
}

// mount lays l over its path, which in a hidden folder has to be made first.
func (l layer) mount(inHidden bool) error {
	if inHidden {
		if err := l.makeMountPoint(); err != nil {
			return err
		}
	}
	if !l.isHiddenDir() {
		return unix.MoveMount(l.tree, "", unix.AT_FDCWD, l.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err := unix.Mount("tmpfs", l.path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=0755"); err != nil {
		return err
	}
	for name, target := range l.links {
		if err := os.Symlink(target, filepath.Join(l.path, name)); err != nil {
			return err
		}
	}
	return nil
}

func (l layer) makeMountPoint() error {
	if l.isDir {
		return os.MkdirAll(l.path, 0o755)
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(l.path, nil, 0o600)
}

// mountTerminals lets a program make terminals, with no way to the user's.
// Few need one, so it may fail.
func mountTerminals() {
	if os.Mkdir("/dev/pts", 0o755) == nil && unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID, "newinstance,ptmxmode=0666") == nil {
		_ = os.Symlink("pts/ptmx", "/dev/ptmx")
	}
}

func setAttributes(dir int, path string, flags uint, attributes uint64) error {
	return unix.MountSetattr(dir, path, flags, &unix.MountAttr{Attr_set: attributes})
}
