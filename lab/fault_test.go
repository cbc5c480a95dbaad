package lab_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/lab"
	"github.com/hnskit/hnskit/rules"
)

// errHNSBroken is E_FAIL, for which no rule has a reason.
const errHNSBroken hnsmodel.Code = 0x80004005

func TestRealFaultsGetTheirCause(t *testing.T) {
	cluster := startFlannelCluster(t)
	bridge := installer.Node{Backend: flannelcfg.HostGW} // on which kube-proxy starts at once
	for _, tt := range []struct {
		name  string
		spec  installer.Node
		play  func(*realNode)
		cause rules.ID
		says  string
	}{
		{name: "stale-vip", play: rejoinWithOldVIP, cause: rules.SourceVIPOutsideSubnet, says: "10.244.3.2"},
		{name: "no-rbac", play: runWithoutRBAC, cause: rules.FlannelRBACDenied, says: "kube-system:flannel"},
		{name: "no-rbac-in-pod", play: inPod(runWithoutRBAC), cause: rules.FlannelRBACDenied, says: `"pods"`},
		{name: "no-right-to-patch", play: runWithoutPatch, cause: rules.FlannelRBACDenied, says: "nodes/status"},
		{name: "no-podcidr", play: joinWithoutPodCIDR, cause: rules.CIDRLeaseMissing, says: windowsName},
		{name: "absent-adapter", play: nameAbsentAdapter, cause: rules.HostInterfaceNotFound, says: "Ethernet9"},
		{name: "wrong-adapter", play: useOtherAdapter, cause: rules.HostNodeIPMismatch, says: lab.OtherAddress},
		{name: "wrong-vni", play: leaveLinuxVNI, cause: rules.FlannelVNIMismatch, says: "4096"},
		{
			name: "network-name", spec: installer.Node{Family: installer.SDN}, play: forgetNetworkName,
			cause: rules.HNSNetworkNameMismatch, says: "vxlan0",
		},
		{name: "bom", play: saveWithBOM, cause: rules.FlannelConfigInvalid, says: "byte order mark"},
		{name: "dual-stack", play: enableIPv6, cause: rules.FlannelBackendUnsupported, says: "IPv6"},
		{name: "expired-token", play: useExpiredToken, cause: rules.FlannelCredentialsMissing, says: "accept"},
		{name: "revoked-token", play: inPod(useRevokedToken), cause: rules.FlannelCredentialsMissing, says: "accept"},
		{name: "no-token", play: inPod(runWithoutToken), cause: rules.FlannelCredentialsMissing, says: "no kubeconfig"},
		{name: "empty-token", play: useEmptyToken, cause: rules.FlannelCredentialsMissing, says: "no token"},
		{name: "no-kubeconfig", play: nameAbsentKubeconfig, cause: rules.FlannelCredentialsMissing, says: "absent"},
		{name: "hns-fails", play: failNetwork, cause: rules.HNSCallFailed, says: "0x80004005"},
		{name: "hns-fails-pod", spec: bridge, play: failEndpoints, cause: rules.HNSCallFailed, says: "0x80004005"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			n := newRealNode(t, cluster, tt.spec)
			tt.play(n)

			atOnce, later := n.diagnose()
			for _, causes := range [][]rules.Finding{atOnce.Causes(), later.Causes()} {
				require.Len(t, causes, 1)
				assert.Equal(t, tt.cause, causes[0].Rule)
				assert.Contains(t, causes[0].Message, tt.says)
			}
		})
	}

	t.Run("a fault that has ended", func(t *testing.T) {
		n := newRealNode(t, cluster, bridge)
		runWithoutRBAC(n)
		cluster.Kubectl("", "create", "clusterrolebinding", "late", "--clusterrole=flannel",
			"--serviceaccount=kube-system:flannel")
		n.awaitPeer()
		n.startWorkload()
		n.awaitBalancers(2)

		atOnce, later := n.diagnose()
		assert.Empty(t, atOnce.Findings)
		assert.Empty(t, later.Findings)
	})
}

// flanneldFails starts flanneld, and returns when it has ended or has failed to list the Nodes.
func (n *realNode) flanneldFails() {
	n.startFlanneld()
	lab.Await(n.t, "flanneld's failure", func() bool {
		return n.flanneld.Exited() || strings.Contains(n.flanneld.Log(), "Failed to watch")
	})
	require.NotContains(n.t, n.flanneld.Log(), flanneldRuns)
}

// shareNetConf gives an edited net-conf.json to the node and to the rest of the cluster.
func (n *realNode) shareNetConf() {
	n.host.Write(n.files.Layout.NetConf, n.files.NetConf.Marshal())
	clearNodes(n.cluster)
	addWindowsNode(n.cluster, firstLease)
	addLinuxNode(n.cluster, n.files.NetConf)
}

// inPod has flanneld ask its own pod for the Node's name, as it does in a DaemonSet.
func inPod(play func(*realNode)) func(*realNode) {
	return func(n *realNode) {
		n.flanneldEnv = []string{"POD_NAME=kube-flannel-ds-1", "POD_NAMESPACE=kube-system"}
		play(n)
	}
}

func rejoinWithOldVIP(n *realNode) {
	n.startFlanneld()
	n.awaitPeer()
	n.reserveVIP()

	n.rejoin()
	n.startFlanneld()
	n.awaitPeer()
	n.startWorkload()
	n.proxy.AwaitLog("Source Vip endpoint creation failed")
}

func runWithoutRBAC(n *realNode) {
	n.giveFlanneld(n.cluster.AccountToken("kube-system", "flannel", time.Now().Add(time.Hour)))
	n.flanneldFails()
}

// runWithoutPatch logs at the level at which flanneld says why it cannot annotate its Node.
func runWithoutPatch(n *realNode) {
	n.giveFlanneld(n.cluster.AccountToken("kube-flannel", "reader", time.Now().Add(time.Hour)))
	n.flanneldArgs = append(n.flanneldArgs, "-v=2")
	n.startFlanneld()
	n.flanneld.AwaitLog("Failed to patch node")
}

func joinWithoutPodCIDR(n *realNode) {
	n.cluster.DeleteNode(windowsName)
	addWindowsNode(n.cluster)
	n.flanneldFails()
}

func nameAbsentAdapter(n *realNode) {
	n.iface = "Ethernet9"
	n.flanneldFails()
}

func useOtherAdapter(n *realNode) {
	n.iface = lab.OtherAddress
	n.host.HNS.SetHostAddress(netip.MustParseAddr(lab.OtherAddress)) // the fake has no adapters to take it from
	n.boot()
}

// leaveLinuxVNI gives the Linux node flannel's default VNI, as its stock manifest does.
func leaveLinuxVNI(n *realNode) {
	n.files.NetConf.Backend.VNI = nil
	n.shareNetConf()
	n.startFlanneld()
	n.flanneld.AwaitLog("VNI is 1 but")
	n.startWorkload()
	n.awaitBalancers(2)
}

// forgetNetworkName leaves flanneld with its default name, where the CNI file and kube-proxy have the family's.
func forgetNetworkName(n *realNode) {
	n.files.NetConf.Backend.Name = ""
	n.host.Write(n.files.Layout.NetConf, n.files.NetConf.Marshal())
	n.startFlanneld()
	n.awaitPeer()
	n.reserveVIP()
	n.startProxy()
	require.False(n.t, n.startPod())
	n.proxy.AwaitLog("Unable to find HNS Network")
}

func saveWithBOM(n *realNode) {
	n.host.Write(n.files.Layout.NetConf, append([]byte("\uFEFF"), n.files.NetConf.Marshal()...))
	n.flanneldFails()
}

// enableIPv6 does so in the whole cluster. The adapter has an IPv6 address.
func enableIPv6(n *realNode) {
	n.files.NetConf.EnableIPv6 = true
	n.files.NetConf.IPv6Network = netip.MustParsePrefix(lab.PodRange6)
	n.shareNetConf()
	n.flanneldFails()
}

func useExpiredToken(n *realNode) {
	n.giveFlanneld(n.cluster.AccountToken("kube-flannel", "flannel", time.Now().Add(-time.Hour)))
	n.flanneldFails()
}

func useEmptyToken(n *realNode) {
	n.giveFlanneld("")
	n.flanneldFails()
}

// useRevokedToken keeps the token of an account that is then deleted.
func useRevokedToken(n *realNode) {
	n.cluster.Kubectl("", "create", "serviceaccount", "old-flannel", "--namespace=kube-flannel")
	token := n.cluster.AccountToken("kube-flannel", "old-flannel", time.Now().Add(time.Hour))
	n.cluster.Kubectl("", "delete", "serviceaccount", "old-flannel", "--namespace=kube-flannel")
	lab.Await(n.t, "the API server to refuse the token", func() bool {
		out, _ := n.cluster.Command("auth", "whoami", "--token="+token).CombinedOutput() // the text tells
		return strings.Contains(string(out), "Unauthorized")
	})
	n.giveFlanneld(token)
	n.flanneldFails()
}

// runWithoutToken tells flanneld of the API server as kubelet does, with no token where it looks for one.
func runWithoutToken(n *realNode) {
	host, port, _ := strings.Cut(strings.TrimPrefix(n.cluster.URL, "https://"), ":")
	n.flanneldEnv = append(n.flanneldEnv, "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port)
	n.kubeconfig = ""
	n.flanneldFails()
}

func nameAbsentKubeconfig(n *realNode) {
	n.kubeconfig = "k/absent"
	n.flanneldFails()
}

func failNetwork(n *realNode) {
	n.host.HNS.FailNext(hnstest.CreateNetwork, errHNSBroken)
	n.flanneldFails()
}

func failEndpoints(n *realNode) {
	n.startFlanneld()
	n.awaitPeer()
	n.startProxy()
	n.awaitBalancers(1)
	n.host.HNS.FailNext(hnstest.CreateEndpoint, errHNSBroken)
	n.host.HNS.FailNext(hnstest.CreateEndpoint, errHNSBroken)
	require.False(n.t, n.startPod())
}
