//go:build !windows

package hnslive

import (
	"errors"
	"fmt"

	"github.com/hnskit/hnskit/hnsmodel"
)

func open() (hnsmodel.ReadWriter, error) {
	return nil, fmt.Errorf("HNS exists only on Windows: %w", errors.ErrUnsupported)
}
