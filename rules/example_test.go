package rules_test

import (
	"context"
	"fmt"
	"log"

	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/rules"
)

func ExampleChecker() {
	cluster := hnstest.NewCluster()
	for _, fault := range []hnstest.Fault{hnstest.DefectiveBuild, hnstest.NetConfWithBOM} {
		if err := cluster.Break(fault); err != nil {
			log.Fatal(err)
		}
	}
	checker, err := rules.NewChecker(rules.Ignore("host/build-*@win-1"))
	if err != nil {
		log.Fatal(err)
	}
	report, err := checker.Check(context.Background(), cluster.State())
	if err != nil {
		log.Fatal(err)
	}
	for _, cause := range report.Causes() {
		fmt.Println(cause.Rule, "on", cause.Node)
		for _, symptom := range report.Symptoms(cause) {
			fmt.Println("  explains", symptom.Rule)
		}
	}
	fmt.Println(report.Ignored, "ignored")
	// Output:
	// flannel/config-invalid on win-1
	//   explains hns/network-missing
	//   explains proxy/no-load-balancers
	//   explains cni/ipam-leak
	// 1 ignored
}
