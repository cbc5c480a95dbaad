package collect_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hnskit/hnskit"
	"github.com/hnskit/hnskit/collect"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/source"
)

func Example() {
	ctx := context.Background()
	cluster := hnstest.NewCluster()
	if err := cluster.Break(hnstest.StaleSourceVIP); err != nil {
		log.Fatal(err)
	}
	fake := cluster.Windows[0]

	// On a real node: collect.Options{Node: collect.LocalNode(), Cluster: &collect.Cluster{}}
	node := &collect.Node{Name: "win-1", OS: source.Windows, Disk: fake.Disk(), HNS: hnstest.NewHNS(&fake.HNS)}
	bundle, err := collect.Collect(ctx, collect.Options{Node: node})
	if err != nil {
		log.Fatal(err)
	}
	st, err := hnskit.Load(ctx, bundle.FS()) // or bundle.Save(ctx, "bundle.zip")
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range hnskit.Check(st).Causes() {
		fmt.Println(f.Node, f.Rule)
	}
	// Output: win-1 sourcevip/outside-subnet
}
