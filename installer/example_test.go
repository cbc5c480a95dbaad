package installer_test

import (
	"fmt"
	"log"
	"maps"
	"net/netip"
	"slices"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/installer"
)

func ExampleGenerate() {
	plan := cidr.Plan{Pods: cidr.MustParseRanges("10.244.0.0/16"), Services: cidr.MustParseRanges("10.96.0.0/12")}
	files, err := installer.Generate(plan, installer.Node{
		Name:    "win-1",
		Address: netip.MustParseAddr("192.0.2.21"),
		Lease:   netip.MustParsePrefix("10.244.1.0/24"),
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, name := range slices.Sorted(maps.Keys(files.FS())) {
		fmt.Println(installer.Path(name))
	}
	// Output:
	// C:\etc\cni\net.d\10-flannel.conf
	// C:\etc\kube-flannel\net-conf.json
	// C:\run\flannel\subnet.env
	// C:\sourcevip\sourceVipRequest.json
}

func ExampleLayout_RestartProxy() {
	fmt.Println(installer.Detect("sourcevip/sourceVip.json").Layout().RestartProxy("win-1"))
	// Output:
	// Restart kube-proxy by deleting its pod on this node.
	// $ kubectl delete pod -A -l k8s-app=kube-proxy-windows --field-selector spec.nodeName=win-1
}
