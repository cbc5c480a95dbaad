package lab_test

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/lab"
)

// kubeconfigPath is where the tests put a kubeconfig for Windows programs.
const kubeconfigPath installer.Path = "k/config"

func TestMain(m *testing.M) { lab.Main(m) }

func TestTheNetworkIsTheLabsOwn(t *testing.T) {
	adapters, err := net.Interfaces()
	require.NoError(t, err)
	var up []string
	for _, adapter := range adapters {
		if adapter.Flags&net.FlagUp != 0 {
			up = append(up, adapter.Name)
		}
	}
	assert.ElementsMatch(t, []string{"lo", lab.Adapter, lab.OtherAdapter}, up)
}

func TestAccountTokensExpire(t *testing.T) {
	cluster := lab.StartCluster(t, lab.ServiceRange)
	cluster.Kubectl("", "create", "serviceaccount", "agent")
	whoAmI := func(expires time.Time) string {
		token := cluster.AccountToken("default", "agent", expires)
		out, _ := cluster.Command("auth", "whoami", "--token="+token).CombinedOutput() // the text tells
		return string(out)
	}
	assert.Contains(t, whoAmI(time.Now().Add(time.Hour)), "system:serviceaccount:default:agent")
	assert.Contains(t, whoAmI(time.Now().Add(-time.Hour)), "Unauthorized")
}
