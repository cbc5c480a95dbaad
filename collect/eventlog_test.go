package collect

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEventRecord(t *testing.T) {
	const stamp = `time="2026-01-05T09:00:00Z" `
	for name, tt := range map[string]struct{ line, want string }{
		"no fields":          {stamp + "4 Starting", stamp + `level=info msg="Starting"`},
		"values with spaces": {stamp + "2 No\x1ferror=no \"x\" a=b", stamp + `level=error msg="No" error="no \"x\"" a="b"`},
		"an empty value":     {stamp + "3 Slow\x1fa=", stamp + `level=warning msg="Slow" a=""`},
		"a later line":       {"second line\x1flogin=swordfish", "second line"},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tt.want, eventRecord(tt.line)) })
	}
}
