package kube_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/hnskit/hnskit/kube"
)

func ExampleRead() {
	const output = `apiVersion: v1
items:
- kind: Node
  metadata:
    name: win-1
    labels: {kubernetes.io/os: windows}
  spec:
    podCIDR: 10.244.1.0/24
kind: List
`
	objects, err := kube.Read("nodes.yaml", strings.NewReader(output))
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range objects.Nodes.Items {
		fmt.Printf("%s (%s) has %v, says %v\n", node.Name, node.OS, node.PodCIDR(), node.PodCIDRPos)
	}
	fmt.Println("these are all the nodes:", objects.Nodes.Complete)
	// Output:
	// win-1 (windows) has 10.244.1.0/24, says nodes.yaml:8
	// these are all the nodes: true
}
