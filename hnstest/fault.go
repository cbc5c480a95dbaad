package hnstest

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/kube"
	"github.com/hnskit/hnskit/rules"
	"github.com/hnskit/hnskit/source"
)

// Fault is one thing that goes wrong in practice.
type Fault string

// The faults. Each leaves the consequences that it really has.
const (
	StaleSourceVIP      Fault = "stale-source-vip"      // the Node was deleted and joined again, and the launcher reused its VIP
	SourceVIPError      Fault = "source-vip-error"      // host-local's refusal was saved as sourceVip.json
	SourceVIPUnreserved Fault = "source-vip-unreserved" // the VIP's reservation was deleted
	SourceVIPTaken      Fault = "source-vip-taken"      // after that, a pod got the address
	LinuxOnDefaultVNI   Fault = "linux-on-default-vni"  // the Linux configuration sets the port but no VNI
	LinuxOnDefaultPort  Fault = "linux-on-default-port" // the Linux configuration sets the VNI but no port
	NetConfWithBOM      Fault = "net-conf-with-bom"     // net-conf.json was saved with a byte order mark, and the node rebooted
	NetworkGone         Fault = "network-gone"          // the node rebooted, and flanneld was not started
	NoPodCIDRs          Fault = "no-pod-cidrs"          // the cluster was made without a pod range
	SubnetEnvCopied     Fault = "subnet-env-copied"     // subnet.env was copied from a Linux node
	NATFileFirst        Fault = "nat-file-first"        // containerd's nat file sorts before flannel's
	ServiceRouteWrong   Fault = "service-route-wrong"   // the CNI file routes another service range
	PeerRouteLost       Fault = "peer-route-lost"       // the route to the first Linux node is gone
	PeerMACChanged      Fault = "peer-mac-changed"      // that node has a new VTEP, and the route has the old
	BridgeEndpointLost  Fault = "bridge-endpoint-lost"  // host-gw's bridge endpoint was deleted
	PodEndpointLost     Fault = "pod-endpoint-lost"     // the first pod's endpoint was deleted
	DNSBalancerLost     Fault = "dns-balancer-lost"     // the load balancer for DNS over UDP is gone
	BackendOutlivesPod  Fault = "backend-outlives-pod"  // a DNS pod is gone, and its load balancers still have it
	ReservationsLeaked  Fault = "reservations-leaked"   // dead pods' reservations fill the subnet
	DefectiveBuild      Fault = "defective-build"       // Windows has the regression of July 2024
)

type fault struct {
	cause rules.ID
	// backend is the one that the fault needs, or "".
	backend flannelcfg.BackendType
	apply   func(*Cluster, *Node) error
}

func faults() map[Fault]fault {
	const vxlan, hostGW = flannelcfg.VXLAN, flannelcfg.HostGW
	return map[Fault]fault{
		StaleSourceVIP:      {rules.SourceVIPOutsideSubnet, vxlan, (*Cluster).rejoin},
		SourceVIPError:      {rules.SourceVIPFileInvalid, vxlan, (*Cluster).saveRefusal},
		SourceVIPUnreserved: {rules.SourceVIPUnreserved, vxlan, (*Cluster).releaseVIP},
		SourceVIPTaken:      {rules.SourceVIPInUse, vxlan, (*Cluster).giveVIPToPod},
		LinuxOnDefaultVNI:   {rules.FlannelVNIMismatch, vxlan, (*Cluster).dropVNI},
		LinuxOnDefaultPort:  {rules.FlannelPortMismatch, vxlan, (*Cluster).dropPort},
		NetConfWithBOM:      {rules.FlannelConfigInvalid, "", (*Cluster).addBOM},
		NetworkGone:         {rules.HNSNetworkMissing, vxlan, (*Cluster).reboot},
		NoPodCIDRs:          {rules.CIDRLeaseMissing, "", (*Cluster).withdrawLeases},
		SubnetEnvCopied:     {rules.FlannelSubnetEnvStale, "", (*Cluster).copySubnetEnv},
		NATFileFirst:        {rules.CNIConfigShadowed, "", (*Cluster).addNATFile},
		ServiceRouteWrong:   {rules.CNIServiceRouteMissing, "", (*Cluster).misrouteServices},
		PeerRouteLost:       {rules.HNSPeerRouteMissing, "", (*Cluster).losePeerRoute},
		PeerMACChanged:      {rules.HNSPeerRouteWrong, vxlan, (*Cluster).changePeerMAC},
		BridgeEndpointLost:  {rules.HNSBridgeEndpointWrong, hostGW, (*Cluster).loseBridgeEndpoint},
		PodEndpointLost:     {rules.HNSEndpointMissing, "", (*Cluster).losePodEndpoint},
		DNSBalancerLost:     {rules.ProxyServiceMissing, "", (*Cluster).loseDNSBalancer},
		BackendOutlivesPod:  {rules.ProxyBackendsStale, "", (*Cluster).deleteDNSPod},
		ReservationsLeaked:  {rules.CNIIPAMExhausted, "", (*Cluster).leakReservations},
		DefectiveBuild:      {rules.HostBuildDefect, "", (*Cluster).installDefectiveBuild},
	}
}

// Faults returns every fault, by name.
func Faults() []Fault { return slices.Sorted(maps.Keys(faults())) }

// Cause returns the rule that a check reports as the fault's cause.
func (f Fault) Cause() rules.ID { return faults()[f].cause }

// ErrNotApplicable is [Cluster.Break]'s error for a fault that the cluster cannot have, such as a stale source VIP under host-gw.
const ErrNotApplicable source.Code = "the cluster cannot have this fault"

// Break gives the first modelled Windows node the fault.
func (c *Cluster) Break(f Fault) error {
	if len(c.Windows) == 0 {
		return fmt.Errorf("%s: %w", f, ErrNotApplicable)
	}
	return c.BreakNode(c.Windows[0], f)
}

// BreakNode gives one of the cluster's Windows nodes the fault, or the cluster if that is where it lies.
// Faults can be combined, but none applies to a node that has lost its network or its pods.
func (c *Cluster) BreakNode(n *Node, f Fault) error {
	entry, known := faults()[f]
	if !known {
		return fmt.Errorf("unknown fault %q", f)
	}
	err := error(ErrNotApplicable)
	if (entry.backend == "" || entry.backend == c.options.backend) && c.isUp(n) {
		err = entry.apply(c, n)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f, err)
	}
	return nil
}

// isUp reports whether the node has all that the faults act on.
func (c *Cluster) isUp(n *Node) bool {
	pods := c.podsOn(n)
	return n.NetConf != nil && n.SubnetEnv != nil && n.CNI != nil && n.Store != nil && len(n.HNS.Networks.Items) > 0 &&
		len(pods) > 0 && !slices.ContainsFunc(pods, func(p *kube.Pod) bool { return len(p.IPs) == 0 })
}
