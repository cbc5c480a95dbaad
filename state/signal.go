package state

import (
	"net/netip"
	"time"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/source"
)

// Signal is a failure that a program reported. It says what happened; rules
// decide why. Fields that the line does not give are zero.
type Signal struct {
	Kind SignalKind
	// Name is the object that the line is about; each kind says which.
	Name string
	// Detail is the program's own reason, without secrets.
	Detail string
	// Plugin is the CNI plugin that failed.
	Plugin string
	Addr   netip.Addr
	Prefix netip.Prefix
	// Range is the range that Prefix should lie in.
	Range netip.Prefix
	Code  hnsmodel.Code
	// Count is how often the line came; Pos, Time and Text are those of the last.
	Count int
	Pos   source.Pos
	Time  LogTime
	Text  string
}

// SignalKind is what failed.
type SignalKind string

// Failures of flanneld.
const (
	APIRefused           SignalKind = "api-refused"         // Name: the account
	APIUnreachable       SignalKind = "api-unreachable"     // Addr: the server
	APIConnectionLost    SignalKind = "api-connection-lost" // normal once, while the vSwitch is made
	NodeNameUnset        SignalKind = "node-name-unset"
	NetConfUnreadable    SignalKind = "net-conf-unreadable"
	BackendRefused       SignalKind = "backend-refused"
	PodCIDRUnassigned    SignalKind = "pod-cidr-unassigned"  // Name: the node
	LeaseOutsideRange    SignalKind = "lease-outside-range"  // Name: the node
	PeerVNIRefused       SignalKind = "peer-vni-refused"     // Name: the VNI
	PeerBackendRefused   SignalKind = "peer-backend-refused" // Name: the peer's backend
	PeerRouteFailed      SignalKind = "peer-route-failed"    // Addr: the peer
	AdapterNotFound      SignalKind = "adapter-not-found"    // Name: the adapter; also from start scripts
	NetshUnparsed        SignalKind = "netsh-unparsed"
	NetworkCreateFailed  SignalKind = "network-create-failed"  // Name: the network
	BridgeAttachFailed   SignalKind = "bridge-attach-failed"   // Name: the endpoint
	NetworkNotFound      SignalKind = "network-not-found"      // Name: the network; also from plugins, kube-proxy and scripts
	PlaceholderNotFound  SignalKind = "placeholder-not-found"  // Addr: the management address that no network has
	AdapterNeverReturned SignalKind = "adapter-never-returned" // after the vSwitch was made
)

// Failures of the runtime and the CNI plugins.
const (
	SandboxFailed      SignalKind = "sandbox-failed"       // for a reason that has no kind of its own
	SubnetEnvNotFound  SignalKind = "subnet-env-not-found" // Name: the path
	SubnetEnvRefused   SignalKind = "subnet-env-refused"
	NetworkTypeRefused SignalKind = "network-type-refused" // Name: the network
	V1EndpointNotFound SignalKind = "v1-endpoint-not-found"
	BridgeAddressTaken SignalKind = "bridge-address-taken" // Prefix: the address that cni0 should have
	AddressesExhausted SignalKind = "addresses-exhausted"  // Name: the range
	VersionRefused     SignalKind = "version-refused"      // Name: the cniVersion
	PluginNotFound     SignalKind = "plugin-not-found"     // Name: the plugin
	CNINotLoaded       SignalKind = "cni-not-loaded"       // Name: the directory
	CNIFileRefused     SignalKind = "cni-file-refused"     // Name: the file
	NodeIPNotFound     SignalKind = "node-ip-not-found"    // from kubelet
	ClusterDNSUnset    SignalKind = "cluster-dns-unset"    // from kubelet
)

// Failures of kube-proxy and of what starts it.
const (
	ProxyConfigRefused  SignalKind = "proxy-config-refused"
	ProxyNodeUnknown    SignalKind = "proxy-node-unknown"  // Addr: the address that no adapter has; or Name: the Node
	FeatureUnsupported  SignalKind = "feature-unsupported" // Name: the feature
	SourceVIPUnset      SignalKind = "source-vip-unset"
	SourceVIPRefused    SignalKind = "source-vip-refused"    // by HNS
	SourceVIPUnreadable SignalKind = "source-vip-unreadable" // by the start script
	SourceVIPUnreserved SignalKind = "source-vip-unreserved" // host-local failed
	LoadBalancerFailed  SignalKind = "load-balancer-failed"  // Name: the Service
	BackendHostUnknown  SignalKind = "backend-host-unknown"  // Addr: a backend that no peer route covers
	ScriptFailed        SignalKind = "script-failed"         // Name: the variable or path; Detail: the script
	HNSCallFailed       SignalKind = "hns-call-failed"       // Name: the call; for errors of no other kind
)

// Failures of the control plane.
const (
	RangeRefused      SignalKind = "range-refused"
	RangeExhausted    SignalKind = "range-exhausted"
	NodeWithoutRoutes SignalKind = "node-without-routes" // Name: the node
	ClusterCIDRUnset  SignalKind = "cluster-cidr-unset"
	CloudRouteRefused SignalKind = "cloud-route-refused" // Name: the node
)

// LogTime is a log line's time within its year, which klog leaves out. Logs do
// not agree on a time zone either, so only large differences mean anything.
// The zero LogTime is unknown.
type LogTime time.Duration

const year = 366 * 24 * time.Hour

// NewLogTime drops the year and the zone from t.
func NewLogTime(t time.Time) LogTime {
	const leapYear = 2000
	inYear := time.Date(leapYear, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
	return LogTime(inYear.Sub(time.Date(leapYear, time.January, 0, 0, 0, 0, 0, time.UTC)))
}

// Sub returns how much later t is than other, the shorter way round the year.
// It is 0 if either is unknown.
func (t LogTime) Sub(other LogTime) time.Duration {
	if t == 0 || other == 0 {
		return 0
	}
	return (time.Duration(t-other)+year+year/2)%year - year/2
}
