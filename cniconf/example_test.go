package cniconf_test

import (
	"fmt"
	"log"
	"testing/fstest"

	"github.com/hnskit/hnskit/cniconf"
	"github.com/hnskit/hnskit/source"
)

// Find the file that containerd uses, and what is wrong with it.
func Example() {
	node := fstest.MapFS{
		"net.d/10-flannel.conf": {Data: []byte(`{
  "name": "flannel.4096", "type": "flannel",
  "delegate": {"type": "win-overlay"}
}`)},
		"net.d/20-nat.conf": {Data: []byte(`{"name": "nat", "type": "nat"}`)},
	}
	dir, err := cniconf.ReadDir(node, "net.d")
	if err != nil {
		log.Fatal(err)
	}
	file := dir.Active(1)[0]
	effective := file.Effective(nil)
	fmt.Println(file.Name, "joins pods to", effective.Network, "with", effective.Type)
	fmt.Println(file.Validate(source.Windows, cniconf.Containerd))
	// Output:
	// 10-flannel.conf joins pods to flannel.4096 with win-overlay
	// net.d/10-flannel.conf:3: win-overlay has no "apiVersion": 2, so it uses HNS's v1 API, which does not work under containerd
}

func ExampleNew() {
	file, err := cniconf.New(cniconf.Spec{Network: "flannel.4096", Plugin: cniconf.WinOverlay})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", file.Marshal())
	// Output:
	// {
	//   "name": "flannel.4096",
	//   "cniVersion": "0.2.0",
	//   "type": "flannel",
	//   "capabilities": {
	//     "portMappings": true,
	//     "dns": true
	//   },
	//   "delegate": {
	//     "type": "win-overlay",
	//     "apiVersion": 2
	//   }
	// }
}
