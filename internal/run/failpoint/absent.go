//go:build !failpoints

// Package failpoint lets a test halt lilygate at a chosen point, and kill it there.
// It does nothing unless lilygate is built with the tag failpoints.
package failpoint

// Pass marks a point.
func Pass(string) {}
