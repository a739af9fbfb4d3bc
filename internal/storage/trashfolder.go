package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/reelin-dev/reelin/internal/model"
)

// TrashFolder is the name of the folders that hold the files which the user has
// asked to have moved away. reelin never erases what is in one.
const TrashFolder = ".reelin-trash"

// InTrashFolder reports whether path is a trash folder, or lies in one.
func InTrashFolder(path string) bool { return slices.Contains(strings.Split(path, "/"), TrashFolder) }

// TrashFoldersOf returns the trash folders that hold the given files, in order.
func TrashFoldersOf(files []model.MovedFile) []string {
	folders := make([]string, len(files))
	for i, f := range files {
		above, _, _ := strings.Cut(f.TrashPath, "/"+TrashFolder+"/")
		folders[i] = above + "/" + TrashFolder
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// FileID is the same for all names of one file on this host.
type FileID struct{ device, inode uint64 }

// DiskFile is what a path leads to.
type DiskFile struct {
	ID        FileID
	SizeBytes int64
	// Names counts its hard links.
	Names int
	// IsSymlink is set if the path itself is only a symbolic link.
	IsSymlink bool
}

// Look describes what is at path, without reading it.
func Look(path string) (DiskFile, error) {
	info, err := os.Lstat(path)
	isSymlink := err == nil && info.Mode()&fs.ModeSymlink != 0
	if isSymlink {
		info, err = os.Stat(path)
	}
	if err != nil {
		return DiskFile{}, err
	}
	stat := info.Sys().(*syscall.Stat_t)
	id := FileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // the type differs by system
	return DiskFile{ID: id, SizeBytes: info.Size(), Names: int(stat.Nlink), IsSymlink: isSymlink}, nil
}

// Exists reports whether anything is known to have the name path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// TrashPath returns an unused place for the user's file in a trash folder. That
// lies in root, the folder that the file was imported from, or as near to root
// as the file's own disk and its permissions allow. root may be empty.
func TrashPath(path, root string) (string, error) {
	top := filepath.Dir(path)
	if err := unix.Access(top, unix.W_OK); err != nil {
		return "", &fs.PathError{Op: "write to", Path: top, Err: err}
	}
	disk, err := Look(top)
	if err != nil {
		return "", err
	}
	for root != "" && top != root && strings.HasPrefix(top, strings.TrimSuffix(root, "/")+"/") {
		parent := filepath.Dir(top)
		above, err := Look(parent)
		if err != nil || above.ID.device != disk.ID.device || unix.Access(parent, unix.W_OK) != nil {
			break
		}
		top = parent
	}
	// A numbered folder, unlike a numbered name, fits however long the name is.
	relative := strings.TrimPrefix(path, top)
	place := filepath.Join(top, TrashFolder, relative)
	for number := 2; Exists(place); number++ {
		place = filepath.Join(top, TrashFolder, strconv.Itoa(number), relative)
	}
	return place, nil
}

// Rename moves one of the user's files on its disk, and never over another.
// After a crash the file has one of the two names.
func Rename(from, to string) error {
	if _, err := os.Lstat(to); err == nil {
		return fmt.Errorf("there is another file at %s", to)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolderLike(filepath.Dir(to), filepath.Dir(from)); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// makeFolderLike makes the missing parts of dir with the permissions of model and,
// if reelin may, its owner. So whoever could read or erase a file before still can.
func makeFolderLike(dir, model string) error {
	if Exists(dir) {
		return nil
	}
	if err := makeFolderLike(filepath.Dir(dir), model); err != nil {
		return err
	}
	var stat unix.Stat_t
	if err := unix.Stat(model, &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: model, Err: err}
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	// Only root may give a folder away, and some disks keep no owners or modes.
	_ = os.Chown(dir, -1, int(stat.Gid))
	_ = unix.Chmod(dir, uint32(stat.Mode)&0o7777|0o700) //nolint:unconvert // the type differs by system
	_ = os.Chown(dir, int(stat.Uid), -1)
	return nil
}

// TidyTrashFolder removes the folders that a file's leaving trashPath has left empty.
func TidyTrashFolder(trashPath string) {
	for dir := filepath.Dir(trashPath); InTrashFolder(dir); dir = filepath.Dir(dir) {
		if unix.Rmdir(dir) != nil {
			return
		}
	}
}
