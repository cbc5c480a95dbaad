//go:build !windows

package hnstest

// checkStandIns has nothing to check on a system without an HNS.
func checkStandIns() error { return nil }
