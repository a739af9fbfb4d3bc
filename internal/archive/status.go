package archive

import (
	"errors"
	"net"

	"github.com/reelin-dev/reelin/internal/httpx"
)

// Heritrix's codes for an outcome that is no HTTP status.
const (
	StatusDNS        = -1
	StatusConnect    = -2
	StatusBroken     = -3
	StatusTimeout    = -4
	StatusOutOfScope = -5000
	StatusBlocked    = -5001
	StatusSkipped    = -5002
	StatusQuota      = -5003
	StatusRobots     = -9998
)

// FailureStatus returns the code for a request that got no whole answer.
func FailureStatus(err error) int {
	_, dns := errors.AsType[*net.DNSError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, httpx.ErrPrivateAddress):
		return StatusBlocked
	case dns:
		return StatusDNS
	case op != nil && (op.Op == "dial" || op.Op == "proxyconnect"):
		return StatusConnect
	case cutReason(err) == cutTime:
		return StatusTimeout
	}
	return StatusBroken
}
