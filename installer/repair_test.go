package installer_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/source"
)

const (
	deleteFlannelPod = "kubectl delete pod -A -l app=flannel --field-selector spec.nodeName=win-1"
	deleteProxyPod   = "kubectl delete pod -A -l k8s-app=kube-proxy-windows --field-selector spec.nodeName=win-1"
)

func commands(steps []installer.Step) (all []string) {
	for _, step := range steps {
		all = append(all, step.Command)
	}
	return all
}

func at(family installer.Family, site installer.Site) installer.Layout {
	layout := family.Layout()
	layout.Site = site
	return layout
}

func TestRestarts(t *testing.T) {
	for family, want := range map[installer.Family]struct{ flanneld, proxy string }{
		"":                    {},
		installer.HostProcess: {deleteFlannelPod, deleteProxyPod},
		installer.Wins:        {deleteFlannelPod, deleteProxyPod},
		installer.SDN:         {"Restart-Service flanneld", "Restart-Service kube-proxy"},
		installer.KubeCluster: {"Restart-Service FlannelD -Force", "Restart-Service KubeProxy"},
		installer.RKE2:        {"Restart-Service rke2", "Restart-Service rke2"},
	} {
		assert.Equal(t, want.flanneld, family.Layout().RestartFlanneld("win-1").Command, family)
		assert.Equal(t, want.proxy, family.Layout().RestartProxy("win-1").Command, family)
	}
	assert.NotContains(t, installer.HostProcess.Layout().RestartProxy("").Command, "delete",
		"without a node's name it would delete every node's pod")
}

func TestSDNProxyRestartsWithTheNodesOwnValues(t *testing.T) {
	site := installer.Site{Network: "vxlan0", NetworkType: hnsmodel.Overlay, PodRange: prefix("10.32.0.0/16")}
	assert.Contains(t, at(installer.SDN, site).RestartProxy("win-1").Command,
		`.\start-kubeproxy.ps1 -NetworkMode 'overlay' -NetworkName 'vxlan0' -clusterCIDR '10.32.0.0/16'`)

	site.PodRange = netip.Prefix{}
	assert.NotContains(t, at(installer.SDN, site).RestartProxy("win-1").Command, "Stop-Process",
		"a kube-proxy that cannot be started again must not be stopped")
}

func TestReplaceSourceVIP(t *testing.T) {
	const release = `Get-ChildItem 'C:\var\lib\cni\networks' -File -Recurse | ` +
		`Where-Object { (Get-Content $_.FullName -TotalCount 1) -in 'dummy', 'kube-proxy' } | Remove-Item`
	forget := func(dir string) string {
		return `Remove-Item -ErrorAction SilentlyContinue -LiteralPath '` +
			dir + `\sourceVip.json', '` + dir + `\sourceVipRequest.json'`
	}
	for family, want := range map[installer.Family][]string{
		"":                    {"", release, ""},
		installer.HostProcess: {forget(`C:\sourcevip`), release, deleteProxyPod},
		installer.Wins:        {"kubectl get configmap -A --field-selector metadata.name=kube-proxy-windows", deleteProxyPod},
		installer.RKE2:        {"Stop-Service rke2", release, "Start-Service rke2"},
		installer.SDN: {
			forget(`C:\k`), release,
			`Set-Location C:\k; Import-Module .\helper.psm1, .\hns.psm1; ` +
				`GetSourceVip -NetworkName 'vxlan0'; Get-Content sourceVip.json`,
			"Restart-Service kube-proxy",
		},
		installer.KubeCluster: {
			release,
			`Import-Module .\KubeClusterHelper.psm1; $Global:BaseDir = 'C:\ProgramData\Kubernetes'; ` +
				`GetSourceVip -NetworkName 'vxlan0'`,
			"sc.exe qc KubeProxy", "Restart-Service KubeProxy",
		},
	} {
		assert.Equal(t, want, commands(family.Layout().ReplaceSourceVIP("win-1", "", netip.Addr{})), family)
	}
}

func TestEditsGoToTheValuesSource(t *testing.T) {
	seen := installer.Site{Namespace: "net", ConfigMap: "cfg", DaemonSet: "ds"}
	linux := installer.Site{OS: source.Linux}
	hostProcess, wins := installer.HostProcess.Layout(), installer.Wins.Layout()
	sdn, kubeCluster, rke2 := installer.SDN.Layout(), installer.KubeCluster.Layout(), installer.RKE2.Layout()
	foreignFile := hostProcess
	foreignFile.CNIFile = "etc/cni/net.d/05-mine.conf"
	dns := netip.MustParseAddr("10.43.0.10")

	for name, tt := range map[string]struct {
		step installer.Step
		want string
	}{
		"net-conf, known ConfigMap":   {at(installer.Wins, seen).EditNetConf("x"), "kubectl edit configmap -n net cfg"},
		"net-conf, unknown ConfigMap": {hostProcess.EditNetConf("x"), "kubectl get configmap -A"},
		"net-conf, SDN's second copy": {sdn.EditNetConf("x"), `C:\k\net-conf.json`},
		"net-conf, written once":      {kubeCluster.EditNetConf("x"), `In C:\etc\kube-flannel\net-conf.json: x.`},
		"net-conf, RKE2 on Windows":   {rke2.EditNetConf("x"), "do not edit it"},
		"net-conf, RKE2 on Linux":     {at(installer.RKE2, linux).EditNetConf("x"), "HelmChartConfig"},
		"CNI, template":               {at(installer.HostProcess, seen).EditCNI("x"), "-n net kube-flannel-windows-cfg"},
		"CNI, Docker's template": {
			at(installer.Wins, installer.Site{Runtime: cniconf.Docker}).EditCNI("x"), "from cni-conf.json",
		},
		"CNI, not the installer's":  {foreignFile.EditCNI("x"), `In C:\etc\cni\net.d\05-mine.conf: x.`},
		"ranges, HostProcess":       {at(installer.HostProcess, seen).SetCNIRanges("x"), "kubectl edit daemonset -n net ds"},
		"ranges, wins":              {wins.SetCNIRanges("x"), "kubeadm-config"},
		"ranges, RKE2":              {rke2.SetCNIRanges("x"), "service-cidr"},
		"ranges, in the file":       {kubeCluster.SetCNIRanges("x"), "cni.conf: x."},
		"address, HostProcess":      {hostProcess.SetNodeAddress(), "default route"},
		"address, wins":             {wins.SetNodeAddress(), "run.ps1"},
		"address, RKE2":             {rke2.SetNodeAddress(), `node-ip in C:\etc\rancher\rke2\config.yaml`},
		"address, KubeCluster":      {kubeCluster.SetNodeAddress(), "removes every container"},
		"API server, HostProcess":   {hostProcess.SetAPIServer(), "KUBERNETES_SERVICE_HOST"},
		"API server, wins":          {wins.SetAPIServer(), "kubeconfig.conf"},
		"API server, SDN":           {sdn.SetAPIServer(), "--kubeconfig-file"},
		"API server, RKE2":          {rke2.SetAPIServer(), "Set server in"},
		"kube-proxy, shared script": {wins.EditProxy("x"), "Every Windows node shares this"},
		"kube-proxy, RKE2":          {rke2.EditProxy("x"), "kube-proxy-arg"},
		"DNS, kubeadm":              {hostProcess.SetClusterDNS(dns), "kubelet-config"},
		"DNS, RKE2":                 {rke2.SetClusterDNS(dns), "cluster-dns on the RKE2 servers"},
		"DNS, SDN":                  {sdn.SetClusterDNS(dns), "-KubeDnsServiceIP, to the DNS Service's address, 10.43.0.10"},
	} {
		assert.Contains(t, tt.step.String(), tt.want, name)
	}
}

func TestARuntimeSettingIsFollowedByItsRestart(t *testing.T) {
	windows := installer.Site{OS: source.Windows}
	for name, tt := range map[string]struct {
		layout        installer.Layout
		edit, restart string
	}{
		"containerd": {at(installer.HostProcess, windows), "conf_dir", "Restart-Service containerd -Force"},
		"Linux":      {at("", installer.Site{OS: source.Linux}), "conf_dir", "sudo systemctl restart containerd"},
		"Docker":     {at(installer.KubeCluster, windows), "--cni-conf-dir", "Restart-Service kubelet -Force"},
		"RKE2":       {at(installer.RKE2, windows), "template", "Restart-Service rke2"},
	} {
		steps := tt.layout.SetCNIConfDir()
		assert.Contains(t, steps[0].Text, tt.edit, name)
		assert.Equal(t, []string{"", tt.restart}, commands(steps), name)
		assert.Equal(t, []string{"", tt.restart}, commands(tt.layout.SetCNIBinDir()), name)
	}
}
