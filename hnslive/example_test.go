package hnslive_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hnskit/hnskit/hnslive"
)

// The output depends on the host. In tests, use hnstest.HNS in place of the real one.
func ExampleOpen() {
	hns, err := hnslive.Open()
	if err != nil {
		log.Fatal(err)
	}
	networks, err := hns.Networks(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	for _, n := range networks {
		fmt.Println(n.Name, n.Type, n.Subnet().Prefix)
	}
}
