//go:build !linux

package postgres

// namespaceAccounts returns nothing: only Linux has user namespaces.
func namespaceAccounts() []account { return nil }
