package postgres

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as: ourselves, unless we are root, which it
// refuses.
type account struct {
	uid, gid int // the owner of its files, as we see them
	attr     syscall.SysProcAttr
}

// chooseAccount returns the first account that can run programs.
func chooseAccount(programs Programs) (account, error) {
	if os.Geteuid() != 0 {
		return account{uid: os.Geteuid(), gid: os.Getegid()}, nil
	}
	for _, a := range append(systemAccounts(), namespaceAccounts()...) {
		if a.command(programs.Path("postgres"), nil, "--version").Run() == nil {
			return a, nil
		}
	}
	return account{}, fmt.Errorf("PostgreSQL refuses to run as root, and no other user can run %s: run reelin as an ordinary user", programs.Path("postgres"))
}

func systemAccounts() []account {
	var accounts []account
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, _ := strconv.Atoi(u.Uid) // always numeric on Unix
		gid, _ := strconv.Atoi(u.Gid)
		credential := &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		accounts = append(accounts, account{uid: uid, gid: gid, attr: syscall.SysProcAttr{Credential: credential}})
	}
	return accounts
}

// command prepares a program that inherits folder as descriptor 3, and nothing
// of the user's locale or PG* variables.
func (a account) command(program string, folder *os.File, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if libraries := os.Getenv("LD_LIBRARY_PATH"); libraries != "" {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.ExtraFiles = []*os.File{folder}
	cmd.SysProcAttr = &a.attr
	return cmd
}

// pathTo returns the name by which a command reaches its folder. The name of
// the inherited descriptor, where the system has one, is short and leads past
// parents that the account may not enter, such as root's home.
func (account) pathTo(folder *os.File) string {
	if _, err := os.Stat("/proc/self/fd"); err == nil {
		return "/proc/self/fd/3"
	}
	return folder.Name()
}

// own hands dir to the account, for a new cluster or one that root has copied.
// The top folder goes last, so that an interrupted hand-over is repeated.
func (a account) own(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); os.Geteuid() != 0 || owner == a.uid {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return root.Lchown(filepath.FromSlash(name), a.uid, a.gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(dir, a.uid, a.gid)
}
