//go:build !windows

package collect

// makePrivate has nothing to add to the mode that the directory was made with.
func makePrivate(string) error { return nil }
