// Package optional reads the pointers that stand for optional fields in the
// API's generated types.
package optional

// Value returns what p points to, or the zero value if p is nil.
func Value[T any](p *T) T {
	if p == nil {
		var zero T
		return zero
	}
	return *p
}
