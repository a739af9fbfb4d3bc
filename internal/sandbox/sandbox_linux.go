package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// helperName is the name under which this program starts to confine a command.
// Its arguments are a method, a policy in JSON, and the command, if any.
const helperName = "reelin-sandbox"

// cannotExecute is the status with which shells say that a command did not start.
const cannotExecute = 126

// init runs on the main thread and stays there, as enter needs: capabilities
// belong to a thread.
func init() {
	if len(os.Args) < 3 || os.Args[0] != helperName {
		return
	}
	command := os.Args[3:]
	err := enter(Method(os.Args[1]), os.Args[2])
	if err == nil && len(command) == 0 {
		os.Exit(0)
	}
	if err == nil {
		err = fmt.Errorf("start %s: %w", command[0], syscall.Exec(command[0], command, os.Environ()))
	}
	fmt.Fprintln(os.Stderr, "sandbox:", err)
	os.Exit(cannotExecute)
}

// Best returns the best method that this system allows, or None and the reason.
func Best() (Method, error) { return best() }

var best = sync.OnceValues(func() (Method, error) {
	trial := &exec.Cmd{Dir: "/"}
	Namespaces.Confine(trial, System())
	output, refusal := trial.CombinedOutput()
	if refusal == nil {
		return Namespaces, nil
	}
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return None, fmt.Errorf("this system allows neither user namespaces (%s) nor Landlock (%w)",
			cmp.Or(string(bytes.TrimSpace(output)), refusal.Error()), err)
	}
	return Landlock, nil
})

// Confine makes cmd, which has not started, run under the policy. It keeps its
// process id, environment, folder and descriptors. If the policy cannot be
// enforced, the command does not run: the reason is on its stderr.
func (m Method) Confine(cmd *exec.Cmd, p Policy) {
	if m == None {
		return
	}
	policy, _ := json.Marshal(p) // strings and numbers always encode
	args := []string{helperName, string(m), string(policy)}
	if cmd.Path != "" {
		args = append(append(args, cmd.Path), cmd.Args[1:]...)
	}
	// This name still leads to the program after an upgrade has replaced its file.
	cmd.Path, cmd.Args = "/proc/self/exe", args
	if m == Namespaces {
		cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
		unshare(cmd.SysProcAttr)
	}
}

// enter restricts this process for good.
func enter(m Method, encodedPolicy string) error {
	var p Policy
	if err := json.Unmarshal([]byte(encodedPolicy), &p); err != nil {
		return fmt.Errorf("read the policy: %w", err)
	}
	if m == Namespaces {
		if err := errors.Join(mountView(p), restrictSignals()); err != nil {
			return err
		}
	} else if err := restrictFiles(p); err != nil {
		return err
	}
	return dropPrivileges()
}

// dropPrivileges leaves root only the right to pass over a file's mode, which
// gets it past neither method, and other users nothing.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("forbid new privileges: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held, kept [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return fmt.Errorf("read the capabilities: %w", err)
	}
	if os.Geteuid() == 0 {
		kept[0].Permitted = held[0].Permitted & (1 << unix.CAP_DAC_OVERRIDE)
		kept[0].Effective = kept[0].Permitted
	}
	if err := unix.Capset(&header, &kept[0]); err != nil {
		return fmt.Errorf("drop the capabilities: %w", err)
	}
	return nil
}
