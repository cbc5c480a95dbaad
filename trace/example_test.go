package trace_test

import (
	"fmt"
	"log"

	"github.com/hnskit/hnskit"
	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/trace"
)

func ExampleTracer() {
	cluster := hnstest.NewCluster()
	if err := cluster.Break(hnstest.DNSBalancerLost); err != nil {
		log.Fatal(err)
	}
	st := cluster.State()
	tracer := trace.New(st.View(), hnskit.Check(st))

	probe, err := trace.ParseProbe("pod/default/app-win-1-1", "svc/kube-system/kube-dns:53", "udp")
	if err != nil {
		log.Fatal(err)
	}
	path, err := tracer.Trace(probe)
	if err != nil {
		log.Fatal(err)
	}
	for _, hop := range path.Hops {
		fmt.Printf("%s: %s\n", hop.Step, hop.Verdict)
	}
	fmt.Println("cause:", path.Rule)
	// Output:
	// endpoint: delivered
	// NAT exception: delivered
	// encapsulated route: delivered
	// load balancer: dropped
	// cause: proxy/service-missing
}
