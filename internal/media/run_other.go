//go:build !linux

package media

import "syscall"

// processAttributes gives the program its own group, so that Ctrl-C reaches it
// only through its context. There is no parent-death signal here: an orphan
// runs to the end of its file or until it writes to a closed pipe.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
