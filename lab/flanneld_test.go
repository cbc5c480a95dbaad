package lab_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/lab"
)

func TestStartFlanneldAgainstFlanneld(t *testing.T) {
	cluster := startFlannelCluster(t)
	t.Run("vxlan", func(t *testing.T) { compareVXLAN(newFlanneldSite(t, cluster)) })
	t.Run("host-gw", func(t *testing.T) { compareHostGW(newFlanneldSite(t, cluster)) })
	t.Run("net-conf", func(t *testing.T) { compareNetConfs(newFlanneldSite(t, cluster)) })
}

func vxlanPeer(n int) map[string]string {
	return lab.VXLANLease(peerAddress(n), flannelcfg.WindowsVNI, peerMAC(n))
}

func hostGWPeer(n int) map[string]string { return lab.HostGWLease(peerAddress(n)) }

func annotated(annotations map[string]string, name, value string) map[string]string {
	annotations[flannelcfg.AnnotationPrefix+name] = value
	return annotations
}

// addPeers adds peers 10 to 16 as usual ones, and from 20 on the odd ones that both backends can meet.
func addPeers(s *flanneldSite, usual func(n int) map[string]string, otherBackend map[string]string) {
	for n := 10; n <= 16; n++ {
		s.addPeer(n, usual(n))
	}
	s.addPeer(20, otherBackend)
	s.addPeer(21, nil)
	s.addPeer(22, annotated(usual(22), "kube-subnet-manager", "True"))
	s.addPeer(23, annotated(usual(23), "public-ip", ""))
	s.addPeer(24, annotated(usual(24), "public-ip", "peer.invalid"))
	s.addPeer(25, annotated(usual(25), "public-ip-overwrite", "192.168.0.250"))
	s.addPeer(26, annotated(usual(26), "public-ip", lab.HostAddress))
	s.addPeerWith(27, usual(27))
	s.addPeerWith(28, usual(28), firstLease)
	s.addPeerWith(29, usual(29), "10.42.0.0/24")
	s.addPeerWith(30, usual(30), "fd00:244:0:30::/64", "10.244.30.0/24")
	s.addPeerWith(31, usual(31), "fd00:244:0:31::/64")
	s.addPeerWith(32, usual(32), "10.244.32.128/25")
}

func addOddVXLANPeers(s *flanneldSite) {
	s.addPeer(40, annotated(vxlanPeer(40), "backend-type", "VXLAN"))
	for i, data := range []string{
		`{"VNI":1,"VtepMAC":"6a:00:00:00:01:00"}`,
		`{"VNI":4095,"VtepMAC":"6a:00:00:00:01:01"}`,
		`{"VNI":65535,"VtepMAC":"6a:00:00:00:01:02"}`,
		`{"VNI":65536,"VtepMAC":"6a:00:00:00:01:03"}`,
		`{"VNI":"4096","VtepMAC":"6a:00:00:00:01:04"}`,
		`{"VtepMAC":"6a:00:00:00:01:05"}`,
		`{"vni":4096,"vtepmac":"6A-00-00-00-01-06"}`,
		`{"VNI":1,"VNI":4096,"VtepMAC":"6a:00:00:00:01:07"}`,
		`{"VNI":4096,"VtepMAC":""}`,
		`{"VNI":4096,"VtepMAC":"none"}`,
		`{"VNI":4096}`,
		`null`,
		``,
	} {
		s.addPeer(41+i, annotated(vxlanPeer(41+i), "backend-data", data))
	}
}

func compareVXLAN(s *flanneldSite) {
	s.restart("first start", func() {
		s.configure(`{"Type": "vxlan"}`)
		addPeers(s, vxlanPeer, hostGWPeer(20))
		addOddVXLANPeers(s)
	})
	s.meanwhile("peers join and change", modelGap{}, func() {
		s.addPeer(17, vxlanPeer(17))
		s.annotate(21, vxlanPeer(21))
		s.annotate(10, lab.VXLANLease("192.168.0.210", 5000, peerMAC(210)))
	})
	s.meanwhile("peers turn into ones that are refused", modelGap{}, func() {
		s.annotate(13, lab.VXLANLease(peerAddress(13), 1, peerMAC(213)))
		s.annotate(14, lab.VXLANLease(peerAddress(14), 4096, ""))
		s.annotate(15, hostGWPeer(15))
	})
	s.meanwhile("a peer leaves", gapDepartedPeer, func() { s.cluster.DeleteNode(peerName(11)) })
	s.meanwhile("a peer loses its MAC", gapPeerWithoutMAC, func() {
		s.annotate(12, annotated(vxlanPeer(12), "backend-data", `{"VNI":4096}`))
	})
	s.restart("restart, after a peer left and one changed", func() {
		s.cluster.DeleteNode(peerName(16))
		s.annotate(10, vxlanPeer(10))
	})
	s.restart("changed VNI under the same name", func() {
		s.configure(`{"Type": "vxlan", "VNI": 5000, "Name": "flannel.4096"}`)
	})
	s.restart("changed lease", func() { s.changeLease(secondLease) })
	s.restart("changed VNI, and with it the name", func() { s.configure(`{"Type": "vxlan", "VNI": 70000}`) })
	s.restart("a bridge has the name", func() {
		s.configure(`{"Type": "vxlan", "Name": "was-bridge"}`)
		s.makeNetwork("was-bridge", hnsmodel.L2Bridge)
	})
	s.restart("an overlay without a host route has the name", func() {
		s.configure(`{"Type": "vxlan", "Name": "ready-made"}`)
		s.makeNetwork("ready-made", hnsmodel.Overlay)
	})
}

func compareHostGW(s *flanneldSite) {
	addBridgeAddress(s.t, firstLease)
	addBridgeAddress(s.t, secondLease)
	s.restart("first start", func() {
		s.configure(`{"Type": "host-gw"}`)
		addPeers(s, hostGWPeer, vxlanPeer(20))
	})
	s.meanwhile("peers join, change and leave", modelGap{}, func() {
		s.addPeer(17, hostGWPeer(17))
		s.annotate(10, lab.HostGWLease("192.168.0.210"))
		s.cluster.DeleteNode(peerName(11))
	})
	s.restart("restart", func() {
		// flanneld starts PowerShell twice for each peer.
		clearNodes(s.cluster)
		addWindowsNode(s.cluster, firstLease)
		s.addPeer(markerPeer, nil)
	})
	s.restart("the bridge endpoint is detached", func() {
		require.NoError(s.t, s.host.HNS.DetachEndpoint(s.t.Context(), s.host.HNS.Snapshot().Endpoints.Items[0].ID))
	})
	s.restart("changed lease", func() { s.changeLease(secondLease) })
	s.restart("an overlay has the name, and the bridge endpoint another address", func() {
		s.configure(`{"Type": "host-gw", "Name": "was-overlay"}`)
		s.makeEndpoint("was-overlay_ep", s.makeNetwork("was-overlay", hnsmodel.Overlay), 7)
	})
	s.restart("a pod has the bridge endpoint's address", func() {
		s.configure(`{"Type": "host-gw", "Name": "taken"}`)
		s.makeEndpoint("pod", s.makeNetwork("taken", hnsmodel.L2Bridge), 2)
	})
}

// compareNetConfs has files on which flanneld exits, and a few odd ones on which it does not.
func compareNetConfs(s *flanneldSite) {
	for _, tt := range []struct{ name, backend string }{
		{"low VNI", `{"Type": "vxlan", "VNI": 1}`},
		{"VNI in quotes", `{"Type": "vxlan", "VNI": "4096"}`},
		{"Linux's port", `{"Type": "vxlan", "Port": 8472}`},
		{"direct routing", `{"Type": "vxlan", "DirectRouting": true}`},
		{"empty MAC prefix", `{"Type": "vxlan", "MacPrefix": ""}`},
		{"Linux's backend", `{"Type": "wireguard"}`},
		{"other case, and Linux's options", `{"type": "VXLAN", "vni": 4100, "name": "odd", "MTU": "x", "Learning": 1}`},
	} {
		s.restart(tt.name, func() { s.configure(tt.backend) })
	}
	s.restart("lease outside the Network", func() {
		s.writeNetConf(`{"Network": "10.42.0.0/16", "Backend": {"Type": "vxlan"}}`)
	})
	s.restart("dual stack", func() {
		s.writeNetConf(`{"Network": "10.244.0.0/16", "EnableIPv6": true, "IPv6Network": "fd00:244::/56", ` +
			`"Backend": {"Type": "vxlan"}}`)
	})
	s.restart("host bits, and a SubnetLen that etcd would refuse", func() {
		s.writeNetConf(`{"Network": "10.244.7.7/16", "SubnetLen": 31, "Backend": {"Type": "vxlan"}}`)
	})
}

// makeNetwork leaves a network with the node's subnet, as an earlier installation might.
func (s *flanneldSite) makeNetwork(name string, kind hnsmodel.NetworkType) hnsmodel.ID {
	network, err := s.host.HNS.CreateNetwork(s.t.Context(), hnsmodel.Network{
		Name:    name,
		Type:    kind,
		Subnets: []hnsmodel.Subnet{{Prefix: s.lease, Gateway: cidr.Gateway(s.lease)}},
	})
	require.NoError(s.t, err)
	return network.ID
}

func (s *flanneldSite) makeEndpoint(name string, network hnsmodel.ID, nth uint64) {
	addrs := []netip.Prefix{cidr.Single(cidr.Nth(s.lease, nth))}
	_, err := s.host.HNS.CreateEndpoint(s.t.Context(), hnsmodel.Endpoint{Name: name, Network: network, Addrs: addrs})
	require.NoError(s.t, err)
}
