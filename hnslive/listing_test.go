package hnslive

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/hnsmodel"
)

// store holds objects that are their own IDs, and lists them as hcsshim does.
type store struct {
	objects []string
	opened  int
	// onOpen runs before an object is opened, and may fail the call.
	onOpen func(id string) error
}

func (s *store) ids() ([]string, error) { return slices.Clone(s.objects), nil }

func (s *store) get(id string) (*string, error) {
	s.opened++
	if err := s.onOpen(id); err != nil {
		return nil, err
	}
	if !slices.Contains(s.objects, id) {
		return nil, hnsmodel.ErrEndpointNotFound
	}
	return &id, nil
}

func (s *store) all() ([]string, error) {
	ids := slices.Clone(s.objects)
	for _, id := range ids {
		if _, err := s.get(id); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

func (s *store) read(ctx context.Context) ([]string, error) {
	return listing[string]{all: s.all, ids: s.ids, get: s.get}.read(ctx)
}

// failingStore has the objects a, b and c. The first calls for b fail.
func failingStore(times int, err error) *store {
	return &store{objects: []string{"a", "b", "c"}, onOpen: func(id string) error {
		if id != "b" || times == 0 {
			return nil
		}
		times--
		return err
	}}
}

func TestListingRetriesOnlyWhatWasNotFound(t *testing.T) {
	for name, tt := range map[string]struct {
		times   int
		failure error
		want    error
		opened  int
	}{
		"nothing fails":          {0, nil, nil, 3},
		"a network's code":       {1, hnsmodel.ErrNetworkNotFound, nil, 5},
		"an endpoint's code":     {1, hnsmodel.ErrEndpointNotFound, nil, 5},
		"found in the last try":  {maxRounds, hnsmodel.ErrNotFound, nil, 4 + maxRounds},
		"listed but never found": {maxRounds + 1, hnsmodel.ErrNotFound, hnsmodel.ErrNotFound, 4 + maxRounds},
		"access is denied":       {1, hnsmodel.ErrAccessDenied, hnsmodel.ErrAccessDenied, 2},
		"an error with no code":  {1, assert.AnError, assert.AnError, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := failingStore(tt.times, tt.failure)
				objects, err := s.read(t.Context())
				require.ErrorIs(t, err, tt.want)
				assert.Equal(t, tt.opened, s.opened)
				if tt.want == nil {
					assert.ElementsMatch(t, s.objects, objects)
				} else {
					assert.Empty(t, objects, "a part must not pass for the whole")
				}
			})
		})
	}
}

func TestListingGetsThroughOnANodeThatIsNeverQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &store{objects: []string{"a", "b", "short-lived"}}
		s.onOpen = func(string) error {
			s.objects[2] = strconv.Itoa(s.opened)
			return nil
		}
		objects, err := s.read(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"a", "b"}, objects)
	})
}

func TestListingStopsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), firstPause/2)
		defer cancel()
		started := time.Now()
		_, err := failingStore(100, hnsmodel.ErrNotFound).read(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, firstPause/2, time.Since(started))
	})
}
