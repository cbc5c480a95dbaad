package cidr_test

import (
	"fmt"
	"log"
	"net/netip"

	"github.com/hnskit/hnskit/cidr"
)

func ExamplePlan_Validate() {
	plan := cidr.Plan{
		Pods:         cidr.MustParseRanges("10.244.0.0/16"),
		Services:     cidr.MustParseRanges("10.96.0.0/12"),
		NodeNetworks: cidr.MustParseRanges("10.100.0.0/24"),
		Nodes:        300,
	}
	fmt.Println(plan.Validate())
	// Output:
	// service range 10.96.0.0/12 overlaps node network 10.100.0.0/24
	// pod range 10.244.0.0/16 has room for 256 nodes of /24, but there are 300
}

func ExampleSuggest() {
	office := netip.MustParsePrefix("10.0.0.0/8")
	plan, err := cidr.Suggest(300, office)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("pods", plan.Pods[0], "services", plan.Services[0])
	// Output: pods 172.16.0.0/15 services 192.168.0.0/16
}
