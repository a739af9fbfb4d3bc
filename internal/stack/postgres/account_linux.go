package postgres

import (
	"os"
	"syscall"
)

// namespaceAccounts returns root in a user namespace where it has another id and no
// capabilities. That serves when only root can reach the programs, as with a
// conda environment in its home.
func namespaceAccounts() []account {
	const nobody = 65534
	return []account{{gid: os.Getegid(), attr: syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: 0, Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getegid(), Size: 1}},
	}}}
}
