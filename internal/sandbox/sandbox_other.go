//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

// Best returns None and the reason.
func Best() (Method, error) { return None, errors.New("only Linux has one") }

// Confine does nothing, since the only method here is None.
func (Method) Confine(*exec.Cmd, Policy) {}
