// Customrule adds a site's own rule to the catalogue.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/hnskit/hnskit/hnstest"
	"github.com/hnskit/hnskit/installer"
	"github.com/hnskit/hnskit/rules"
	"github.com/hnskit/hnskit/state"
)

func approvedBuild(number int) rules.Rule {
	return rules.Rule{
		ID: "site/approved-build", Severity: rules.Warning,
		Summary: "A Windows node runs a build that this site has not approved.",
		Impact:  "The site's container images may not start there.",
		Node: func(p *rules.Pass, n *state.NodeView) {
			// Without the build the rule is listed as skipped, not as passed.
			if p.Have(n.Build.Known(), rules.NeedBuild) && n.Build.Value.Number != number {
				p.Report("build %d is not the approved %d", n.Build.Value.Number, number).
					Cite(n.Build.Pos, "the node's build").
					Repair(installer.Do("Reimage the node."))
			}
		},
	}
}

func main() {
	checker, err := rules.NewChecker(rules.With(approvedBuild(26100)))
	if err != nil {
		log.Fatal(err)
	}
	report, err := checker.Check(context.Background(), hnstest.NewCluster().State())
	if err != nil {
		log.Fatal(err)
	}
	for _, cause := range report.Causes() {
		fmt.Println(cause)
	}
}
