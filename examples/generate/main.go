// Generate makes a Windows node's files from an address plan. To write them,
// pass files.FS() to os.CopyFS.
package main

import (
	"fmt"
	"log"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/hnskit/hnskit/cidr"
	"github.com/hnskit/hnskit/installer"
)

func main() {
	plan := cidr.Plan{Pods: cidr.MustParseRanges("10.244.0.0/16"), Services: cidr.MustParseRanges("10.96.0.0/12")}
	files, err := installer.Generate(plan, installer.Node{
		Name: "win-1", Address: netip.MustParseAddr("192.168.0.13"), Lease: netip.MustParsePrefix("10.244.3.0/24"),
	})
	if err != nil {
		log.Fatal(err)
	}
	disk := files.FS()
	for _, name := range slices.Sorted(maps.Keys(disk)) {
		fmt.Println(installer.Path(name))
	}
	fmt.Printf("%s", disk[string(installer.SubnetEnv)].Data)

	// A real installer has host-local reserve this address; see examples/installer.
	args, err := files.ProxyArgs(netip.MustParseAddr("10.244.3.2"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("kube-proxy", strings.Join(args, " "))
}
