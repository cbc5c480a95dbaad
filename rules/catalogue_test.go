package rules_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/report"
	"github.com/hnskit/hnskit/rules"
)

// ruleCase has situations in which a rule is the one cause, and near misses in which there is none.
type ruleCase struct {
	// says is text that each of its findings holds.
	says         string
	fires, quiet []fixture
}

type fixtures = []fixture

const (
	netConfPath = "etc/kube-flannel/net-conf.json"
	goodEnv     = "FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_SUBNET=10.244.3.1/24\nFLANNEL_MTU=1450\nFLANNEL_IPMASQ=false\n"
	natFile     = `{"cniVersion": "0.2.0", "name": "nat", "type": "nat"}`
	windowsRun  = "I0914 10:02:11.418203    5120 vxlan_windows.go:126] VXLAN config: Name=flannel.4096 MacPrefix=0E-2A VNI=4096 Port=4789 GBP=false DirectRouting=false"
	started     = "I0914 10:02:12.418203    5120 main.go:400] Running backend."
)

func allCases() map[rules.ID]ruleCase {
	cases := cidrCases()
	for _, more := range []map[rules.ID]ruleCase{flannelCases(), cniCases(), hnsCases(), proxyCases(), hostCases(), fallbackCases()} {
		maps.Copy(cases, more)
	}
	return cases
}

func TestEveryRuleFiresAndStaysQuiet(t *testing.T) {
	cases := allCases()
	for _, rule := range rules.Catalogue() {
		c := cases[rule.ID]
		require.NotEmpty(t, c.fires, "%s needs a case in which it fires", rule.ID)
		require.NotEmpty(t, c.quiet, "%s needs a near miss", rule.ID)
		assert.NotEmpty(t, rule.Impact)
		assert.NotEmpty(t, rule.Doc)
		for _, files := range c.fires {
			t.Run(string(rule.ID)+"/fires", func(t *testing.T) { testFires(t, rule, c.says, files) })
		}
		for _, files := range c.quiet {
			t.Run(string(rule.ID)+"/quiet", func(t *testing.T) {
				report := check(t, files)
				assert.Empty(t, report.Causes())
				if rule.Severity == rules.Info {
					assert.Empty(t, report.Findings)
				}
			})
		}
	}
}

func testFires(t *testing.T, rule rules.Rule, says string, files fixture) {
	t.Helper()
	report := check(t, files)
	i := slices.IndexFunc(report.Findings, func(f rules.Finding) bool { return f.Rule == rule.ID })
	require.GreaterOrEqual(t, i, 0, "findings: %v", report.Findings)
	if rule.Severity > rules.Info {
		assert.Equal(t, []rules.ID{rule.ID}, causes(report), "findings: %v", report.Findings)
	}
	f, content := report.Findings[i], files(t)
	assert.Equal(t, rule.Severity, f.Severity)
	assert.Contains(t, f.Message, says)
	assert.NotContains(t, fmt.Sprint(f.Message, f.Evidence, f.Fix), "%!", "a format is wrong")
	assert.NotContains(t, f.Message, "invalid IP")
	assert.NotContains(t, f.Message, "invalid Prefix")
	assert.NotEmpty(t, f.Fix)
	citesALine := func(e rules.Evidence) bool {
		return content[e.File] != nil && 1 <= e.Line && e.Line <= 1+bytes.Count(content[e.File].Data, []byte("\n"))
	}
	if rule.ID != rules.CNIConfigMissing { // an empty directory has no line
		assert.True(t, slices.ContainsFunc(f.Evidence, citesALine), "evidence: %v", f.Evidence)
	}
}

func TestTheRulesPageIsUpToDate(t *testing.T) {
	var page bytes.Buffer
	require.NoError(t, report.CatalogueMarkdown(&page, rules.Catalogue()))
	const path = "../docs/rules.md"
	if *update {
		require.NoError(t, os.WriteFile(path, page.Bytes(), 0o600))
	}
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, page.String(), string(stored), "run: go test ./rules -run UpToDate -update")
}

var update = flag.Bool("update", false, "rewrite docs/rules.md")
