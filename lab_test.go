package hnskit_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit"
	"github.com/hnskit/hnskit/rules"
)

// labBundles holds what real programs left behind. Its README says how they were made.
const labBundles = "testdata/lab"

func TestBundlesOfRealPrograms(t *testing.T) {
	flanneldDown := []rules.ID{rules.FlannelSubnetEnvMissing, rules.HNSNetworkMissing, rules.ProxyNoLoadBalancers}
	noBalancers := []rules.ID{rules.ProxyNoLoadBalancers}
	bundles := map[string]struct {
		cause    rules.ID
		symptoms []rules.ID
	}{
		"healthy-vxlan":   {},
		"healthy-host-gw": {},
		"stale-vip":       {rules.SourceVIPOutsideSubnet, noBalancers},
		"no-rbac":         {rules.FlannelRBACDenied, flanneldDown},
		"no-podcidr":      {rules.CIDRLeaseMissing, flanneldDown},
		"wrong-adapter":   {rules.HostNodeIPMismatch, nil},
		"wrong-vni":       {rules.FlannelVNIMismatch, nil},
		"network-name":    {rules.HNSNetworkNameMismatch, noBalancers},
		"bom":             {rules.FlannelConfigInvalid, flanneldDown},
		"dual-stack":      {rules.FlannelBackendUnsupported, flanneldDown},
		"expired-token":   {rules.FlannelCredentialsMissing, flanneldDown},
		"hns-fails":       {rules.HNSCallFailed, flanneldDown},
	}
	stored, err := filepath.Glob(filepath.Join(labBundles, "*", "manifest.json"))
	require.NoError(t, err)
	assert.Len(t, stored, len(bundles))

	for _, name := range slices.Sorted(maps.Keys(bundles)) {
		t.Run(name, func(t *testing.T) {
			st, err := hnskit.Load(t.Context(), os.DirFS(filepath.Join(labBundles, name)))
			require.NoError(t, err)
			report := hnskit.Check(st)
			assert.Empty(t, report.Notices)

			want := bundles[name]
			if want.cause == "" {
				assert.Empty(t, report.Findings)
				assert.True(t, report.Ran(rules.ProxyBackendsStale))
				return
			}
			causes := report.Causes()
			require.Len(t, causes, 1)
			assert.Equal(t, want.cause, causes[0].Rule)
			assert.NotContains(t, causes[0].Message, "logger=", "client-go's fields say nothing of the fault")
			var symptoms []rules.ID
			for _, f := range report.Symptoms(causes[0]) {
				symptoms = append(symptoms, f.Rule)
			}
			assert.ElementsMatch(t, want.symptoms, symptoms)
		})
	}
}

func TestBundlesOfRealProgramsHoldNothingOfTheirMachine(t *testing.T) {
	// A token, a certificate in PEM or in base64, and the paths of the machine that ran the lab.
	private := regexp.MustCompile(`eyJ[\w-]{8}|-----BEGIN|LS0tLS1|\b[Zz]:[\\/]|/(?:home|root|tmp|Users)/`)
	bundles := os.DirFS(labBundles)
	err := fs.WalkDir(bundles, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(bundles, name)
		assert.Empty(t, string(private.Find(content)), name)
		return err
	})
	require.NoError(t, err)
}
