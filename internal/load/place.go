package load

import (
	"path"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/internal/bundle"
	"github.com/hnskit/hnskit/source"
)

// role is what a file's path says that it is. Any other file is known by its content.
type role int

const (
	anything role = iota
	unrelated
	brokenArchive
	manifestFile
	netConfFile
	subnetEnvFile
	cniFile
	pluginFile
	containerdFile
	reservationFile
	storeMarker
	vipFile
	vipRequestFile
	// These hint at the content of a file that is empty or cut short.
	networksFile
	endpointsFile
	loadBalancersFile
	namespacesFile
	clusterFile
)

// place is what a path says about a file.
type place struct {
	node string
	os   source.OS
	// disk is the file's path on the node, or "" for a loose copy.
	disk installer.Path
	role role
}

// knownDirs show where on a node a copied tree came from.
var knownDirs = []string{
	"etc/kube-flannel/", "run/flannel/", "etc/cni/net.d/", "var/lib/cni/", "var/lib/rancher/", "var/lib/kube-proxy/", "var/lib/kubelet/",
	"opt/cni/bin/", "k/cni/", "k/flannel/", "programdata/kubernetes/", "program files/containerd/", "etc/containerd/",
}

// bundleDirs are the directories of one node in a bundle.
var bundleDirs = []string{"c", "fs", "hns", "host", "logs"}

func (l *loaded) locate(name string) place {
	p := place{node: l.Node}
	full := path.Join(l.Location, name)
	parts, inner := strings.Split(full, "/"), strings.Count(name, "/")+1
	own := parts[max(len(parts)-inner, 0):]
	if l.Disk {
		p.os, p.disk = source.Windows, installer.Path(name)
	} else {
		for i := len(parts) - 3; i >= 0; i-- {
			// Above the source, only a bundle's own layout counts: any user may have a directory named nodes.
			if parts[i] == "nodes" && (i+2 >= len(parts)-inner || slices.Contains(bundleDirs, parts[i+2])) {
				p.node, own = parts[i+1], parts[i+2:]
				break
			}
		}
		p.findDisk(own, full)
	}
	p.role = roleOf(strings.ToLower(full), path.Base(name), p.disk != "")
	return p
}

func (p *place) findDisk(own []string, full string) {
	for i, part := range own[:len(own)-1] {
		if lower := strings.ToLower(part); lower == "c" || lower == "c:" {
			p.os, p.disk = source.Windows, installer.Path(path.Join(own[i+1:]...))
			return
		}
	}
	if own[0] == "fs" && p.node != "" {
		p.os, p.disk = source.Linux, installer.Path(path.Join(own[1:]...))
		return
	}
	lower := "/" + strings.ToLower(full)
	for _, dir := range knownDirs {
		if at := strings.Index(lower, "/"+dir); at >= 0 && len(lower) == len(full)+1 && (p.disk == "" || len(full[at:]) > len(p.disk)) {
			p.disk = installer.Path(full[at:])
		}
	}
	if top := strings.ToLower(own[0]); p.disk == "" && len(own) == 2 && (top == "k" || top == "sourcevip") {
		p.disk = installer.Path(path.Join(own...))
	}
}

func isCNIDir(dir string) bool {
	return slices.ContainsFunc([]string{"/net.d", "/cni/config", "/cni/conf", "/agent/etc/cni"}, func(end string) bool { return strings.HasSuffix("/"+dir, end) })
}

func isPluginDir(dir string) bool {
	return slices.ContainsFunc([]string{"/cni/bin", "/k/cni", "/kubernetes/cni", "/rke2/bin"}, func(end string) bool { return strings.HasSuffix("/"+dir, end) })
}

func isStoreDir(dir string) bool { return strings.HasSuffix(path.Dir("/"+dir), "/networks") }

var namedFiles = map[string]role{
	bundle.ManifestName: manifestFile,
	"net-conf.json":     netConfFile, "flanneld-net-conf.json": netConfFile, "subnet.env": subnetEnvFile,
	"sourcevip.json": vipFile, "sourceviprequest.json": vipRequestFile,
	"network.txt": networksFile, "networks.json": networksFile, "hns-network.json": networksFile, "hns-networks.json": networksFile,
	"endpoint.txt": endpointsFile, "hns-endpoint.json": endpointsFile, "hns-endpoints.json": endpointsFile,
	"policy.txt": loadBalancersFile, "loadbalancers.json": loadBalancersFile, "namespaces.txt": namespacesFile,
}

// Files that are never opened: binaries, scripts (which hold the very lines
// that logs do), credentials, and the bulk of what collectlogs.ps1 gathers.
var (
	unrelatedEndings = []string{
		".exe", ".dll", ".sys", ".etl", ".evtx", ".cab", ".dmp", ".pcap", ".pcapng", ".zip", ".gz", ".tgz", ".tar", ".7z", ".xml", ".html", ".png", ".jpg",
		".ps1", ".psm1", ".sh", ".cmd", ".bat", ".go", ".py", "kubeconfig", ".key", ".pem", ".crt", ".pfx",
	}
	unrelatedNames = []string{
		"bootstrap-config", "config", "token", "vfpoutput.txt", "ports.txt", "nvspinfo.txt", "nmscrub.txt", "nmbind.txt", "scqueryex.txt", "arp.txt",
		"windowsservices.txt", "firewall.txt", "tcpconnections.txt", "hnsportpoolallocs.txt", "hcsdiag.txt", "containers.txt", "mtu.txt",
		"azure-vnet.json", "azure-vnet-ipam.json", "azure-cns.json", "azure.json", "kubeclusterconfig.json",
	}
)

// roleOf takes the path in lower case, and the file's name as it is.
func roleOf(full, name string, onDisk bool) role {
	dir, base := path.Dir(full), path.Base(full)
	hasEnding := func(end string) bool { return strings.HasSuffix(base, end) }
	switch {
	case isCNIDir(dir) && cniconf.IsCandidate(name):
		return cniFile
	case isPluginDir(dir) && onDisk && hasEnding(".exe"):
		return pluginFile
	case isCNIDir(dir), strings.HasSuffix(dir, "/cni/bin"), strings.Contains(full, "var/lib/cni/flannel/"), strings.Contains(full, "var/lib/cni/results/"), hasEnding("_int.txt"),
		slices.ContainsFunc(unrelatedEndings, hasEnding), slices.Contains(unrelatedNames, base):
		return unrelated
	case cniconf.IsReservation(name):
		return reservationFile
	case strings.HasPrefix(base, "last_reserved_ip"), base == "lock" && isStoreDir(dir):
		return storeMarker
	case base == "config.toml":
		return containerdFile
	case namedFiles[base] != anything:
		return namedFiles[base]
	case path.Base(dir) == "cluster" && (hasEnding(".json") || hasEnding(".yaml")):
		return clusterFile
	case path.Base(dir) != "hns" || !hasEnding(".json"):
		return anything
	}
	for word, r := range map[string]role{"network": networksFile, "endpoint": endpointsFile, "loadbalancer": loadBalancersFile, "polic": loadBalancersFile, "namespace": namespacesFile} {
		if strings.HasPrefix(strings.NewReplacer("-", "", "_", "", "hns", "").Replace(base), word) {
			return r
		}
	}
	return anything
}
