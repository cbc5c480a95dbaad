package state_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/state"
)

func TestLogTimeSub(t *testing.T) {
	read := func(stamp string) state.LogTime {
		at, err := time.Parse("Jan 2 15:04", stamp)
		require.NoError(t, err)
		return state.NewLogTime(at)
	}
	for name, c := range map[string]struct {
		earlier, later string
		want           time.Duration
	}{
		"within a day":                  {"Sep 14 10:00", "Sep 14 10:02", 2 * time.Minute},
		"over the end of February":      {"Feb 28 23:59", "Mar 1 00:01", 2 * time.Minute},
		"into a leap day":               {"Feb 28 23:59", "Feb 29 00:01", 2 * time.Minute},
		"out of a leap day":             {"Feb 29 23:59", "Mar 1 00:01", 2 * time.Minute},
		"over New Year":                 {"Dec 31 23:59", "Jan 1 00:01", 2 * time.Minute},
		"to the year's first second":    {"Dec 31 23:59", "Jan 1 00:00", time.Minute},
		"over New Year into a leap day": {"Dec 31 00:00", "Feb 29 00:00", 60 * 24 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, read(c.later).Sub(read(c.earlier)))
			assert.Equal(t, -c.want, read(c.earlier).Sub(read(c.later)))
		})
	}
	assert.Zero(t, read("Sep 14 10:00").Sub(0), "an unknown time")
}
