package hnsmodel_test

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/hnskit/hnskit/hnsmodel"
)

// Follow each load balancer to its backends. One dump may mix both schemas.
func Example() {
	const dump = `[
  {"ID": "B2", "IPAddress": "10.244.0.7", "IsRemoteEndpoint": true},
  {"ID": "d4", "FrontendVIPs": ["10.96.0.10"], "HostComputeEndpoints": ["b2"],
   "PortMappings": [{"Protocol": 17, "ExternalPort": 53, "InternalPort": 53}]}
]`
	snapshot, err := hnsmodel.Read("hns.json", strings.NewReader(dump))
	if err != nil {
		log.Fatal(err)
	}
	index := hnsmodel.NewIndex(snapshot)
	for _, lb := range snapshot.LoadBalancers.Items {
		for frontend := range lb.Listeners() {
			backend := index.Endpoint(lb.Backends[0])
			fmt.Printf("%v (%v) leads to %v (%v)\n", frontend, lb.Pos, backend.Addr(), backend.Pos)
		}
	}
	// Output:
	// 10.96.0.10:53/UDP (hns.json:3) leads to 10.244.0.7 (hns.json:2)
}

func ExampleFindCode() {
	code, _ := hnsmodel.FindCode("hcnCreateEndpoint failed in Win32: Die IP-Adresse ist ungültig. (0x803b001e)")
	err := fmt.Errorf("creating the source VIP's endpoint: %w", code)
	fmt.Println(code.Name(), errors.Is(err, hnsmodel.ErrInvalidIP))
	// Output: HCN_E_INVALID_IP true
}
