package collect

import (
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
)

func TestCodePages(t *testing.T) {
	assert.Equal(t, "für", string(decodeCodePage(850, []byte("f\x81r"))))
	assert.Equal(t, "ポート", string(decodeCodePage(932, []byte("\x83\x7c\x81\x5b\x83\x67"))))
	assert.Equal(t, "für", string(consoleText([]byte("für"))), "UTF-8 is not decoded twice")
	assert.True(t, utf8.Valid(consoleText([]byte("f\x81r"))))
}
