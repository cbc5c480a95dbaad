//go:build !windows

package collect

import "errors"

// checkOwner trusts no file: only Windows looks for programs in the working directory.
func checkOwner(string) error { return errors.ErrUnsupported }
