// Package version says which build of reelin is running.
package version

import "runtime/debug"

// release is set by the linker when a release is built:
//
//	-X github.com/reelin-dev/reelin/internal/version.release=v1.2.3
var release string

// String returns the release, else the version that Go took from the
// repository, else "dev". It has no spaces, so it fits in a User-Agent.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
