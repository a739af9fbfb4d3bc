package media

import "syscall"

// processAttributes gives the program its own group, so that Ctrl-C reaches it
// only through its context, and has the kernel end it if this process is killed.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
