// Package sandbox limits which files a program and its children can read and
// write, on Linux. The network stays open.
//
// A confined command starts as a second copy of this program, which restricts
// itself before its main function would run, and then becomes the command.
package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// Access is what a program may do with a file, or with a folder and all in it.
type Access int

// Each kind of access includes those before it.
const (
	Hidden Access = iota
	Read
	Write
)

// Policy gives each path the access of its nearest ancestor that has a rule.
// Its keys hold no symbolic links.
type Policy map[string]Access

// System returns a policy under which ordinary programs run. They can read the
// user's files but change none, and cannot reach disks, terminals or the
// sockets of services, through which they could have the work done for them.
func System() Policy {
	p := Policy{"/": Read}
	p.Set(Hidden, "/dev", "/run", "/var/run")
	p.Set(Write, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/dri")
	p.Set(Read, "/etc/resolv.conf", "/run/systemd/resolve", "/run/nscd", "/run/media")
	if os.Geteuid() != 0 {
		// A browser sets up its own sandbox there. Root could set up the kernel.
		p.Set(Write, "/proc")
	}
	return p
}

// Set adds a rule for each of paths that is absolute and exists.
func (p Policy) Set(access Access, paths ...string) {
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			p[resolved] = access
		}
	}
}

// Protect takes write access from paths, and leaves hidden ones hidden.
func (p Policy) Protect(paths ...string) {
	for _, path := range paths {
		if p.Access(path) == Write {
			p.Set(Read, path)
		}
	}
}

// Access returns what a program may do with the file that path leads to.
func (p Policy) Access(path string) Access {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	return p.inherited(path)
}

func (p Policy) inherited(path string) Access {
	for {
		access, ok := p[path]
		if ok || path == filepath.Dir(path) {
			return access
		}
		path = filepath.Dir(path)
	}
}

// paths lists the paths that have rules, each folder before what it holds.
func (p Policy) paths() []string { return slices.Sorted(maps.Keys(p)) }

// mixed returns the folders which have this access, but hold a path with less.
func (p Policy) mixed(access Access) map[string]bool {
	folders := map[string]bool{}
	for path, own := range p {
		for own < access && path != "/" {
			path = filepath.Dir(path)
			if p.inherited(path) >= access {
				folders[path] = true
			}
		}
	}
	return folders
}

// CanCreateIn reports whether a program that m confines can make files in dir.
func (p Policy) CanCreateIn(m Method, dir string) bool {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || p.inherited(dir) != Write {
		return false
	}
	return m != Landlock || !p.mixed(Write)[dir]
}
