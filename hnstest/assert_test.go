package hnstest_test

import (
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/rules"
)

type recorder struct{ complaints string }

func (*recorder) Helper() {}

func (r *recorder) Errorf(format string, args ...any) { r.complaints += fmt.Sprintf(format, args...) }

func TestAssertions(t *testing.T) {
	const netConf, cniFile = "etc/kube-flannel/net-conf.json", "etc/cni/net.d/10-flannel.conf"
	addBOM := func(disk fstest.MapFS) { disk[netConf].Data = append([]byte("\ufeff"), disk[netConf].Data...) }
	without := func(name string) func(fstest.MapFS) { return func(disk fstest.MapFS) { delete(disk, name) } }
	stale := hnstest.NewCluster()
	require.NoError(t, stale.Break(hnstest.StaleSourceVIP))
	for name, c := range map[string]struct {
		edit   func(fstest.MapFS)
		option hnstest.AssertOption
		cause  rules.ID // "" for AssertHealthy
		want   string   // in the complaint, or "" to pass
	}{
		"healthy":               {},
		"a byte order mark":     {edit: addBOM, want: `(?s)not healthy.*flannel/config-invalid.*net-conf\.json:1`},
		"a forgotten CNI file":  {edit: without(cniFile), want: "cni/config-missing"},
		"a forgotten net-conf":  {edit: without(netConf), want: "flannel/config-invalid"},
		"no files":              {edit: func(disk fstest.MapFS) { clear(disk) }, want: "no rule could run"},
		"only unrelated files":  {edit: func(disk fstest.MapFS) { clear(disk); disk["notes.txt"] = &fstest.MapFile{Data: []byte("hello")} }, want: "no rule could run"},
		"an unreadable dump":    {edit: func(disk fstest.MapFS) { disk["hns/networks.json"] = &fstest.MapFile{Data: []byte(`[{"Name":`)} }, want: "hns/networks.json"},
		"a rule that ran":       {option: hnstest.MustRun(rules.CNIConfigInvalid)},
		"a rule that did not":   {option: hnstest.MustRun(rules.HNSPeerRouteMissing), want: "rule hns/peer-route-missing did not run"},
		"an ignored rule":       {edit: without(string(installer.SubnetEnv)), option: hnstest.WithRules(rules.Ignore("flannel/subnet-env-missing"))},
		"a misspelt rule":       {option: hnstest.WithRules(rules.Ignore("flanel/*")), want: "flanel"},
		"an HNS that differs":   {option: hnstest.WithHNS(&stale.Windows[0].HNS), want: "10.244.5.0/24"},
		"an empty HNS":          {option: hnstest.WithHNS(new(hnstest.HNS).Snapshot()), cause: rules.HNSNetworkMissing},
		"an unknown HNS":        {option: hnstest.WithHNS(new(hnsmodel.Snapshot))},
		"a Node that differs":   {option: hnstest.WithObjects("win-1", &stale.Objects), want: "10.244.5.0/24"},
		"a flag that differs":   {option: hnstest.WithProxyArgs([]string{"--network-name=flannel.4096", "--source-vip=10.244.9.2"}), want: "10.244.9.2"},
		"the cause":             {edit: addBOM, cause: rules.FlannelConfigInvalid},
		"a cause that is not":   {cause: rules.FlannelConfigInvalid, want: "want flannel/config-invalid as the one cause"},
		"another cause":         {edit: addBOM, cause: rules.CNIConfigMissing, want: "flannel/config-invalid"},
		"the cause and another": {edit: func(disk fstest.MapFS) { addBOM(disk); delete(disk, cniFile) }, cause: rules.CNIConfigMissing, want: "as the one cause"},
	} {
		t.Run(name, func(t *testing.T) {
			disk := hnstest.NewCluster().Windows[0].Disk()
			if c.edit != nil {
				c.edit(disk)
			}
			var opts []hnstest.AssertOption
			if c.option != nil {
				opts = append(opts, c.option)
			}
			var r recorder
			var passed bool
			if c.cause == "" {
				passed = hnstest.AssertHealthy(&r, disk, opts...)
			} else {
				passed = hnstest.AssertCause(&r, disk, c.cause, opts...)
			}
			assert.Equal(t, c.want == "", passed, r.complaints)
			assert.Equal(t, passed, r.complaints == "")
			assert.Regexp(t, c.want, r.complaints)
		})
	}
}
