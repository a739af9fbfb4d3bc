//go:build !linux

package postgres

// disguises returns nothing: only Linux has user namespaces.
func disguises() []account { return nil }
