//go:build !windows

package hnslive

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOpenFailsOffWindows(t *testing.T) {
	hns, err := Open()
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorContains(t, err, "only on Windows")
	assert.Nil(t, hns)
}
