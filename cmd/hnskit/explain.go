package main

import (
	"github.com/spf13/cobra"

	"github.com/hnskit/hnskit/hnsmodel"
	"github.com/hnskit/hnskit/report"
	"github.com/hnskit/hnskit/rules"
)

func ruleIDs() (ids []string) {
	for _, r := range rules.Catalogue() {
		ids = append(ids, string(r.ID))
	}
	return ids
}

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:       "explain [RULE|HNS-ERROR-CODE]",
		Short:     "Explain a rule or an HNS error code; with no argument, list the rules",
		Example:   "  hnskit explain sourcevip/outside-subnet\n  hnskit explain 0x803b001e",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: ruleIDs(),
		// PowerShell prints HNS's codes as negative numbers, which would pass for flags.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			w, opts := cmd.OutOrStdout(), new(output).text()
			if len(args) == 0 {
				return report.CatalogueText(w, rules.Catalogue(), opts)
			}
			if args[0] == "-h" || args[0] == "--help" {
				return cmd.Help()
			}
			if code, err := hnsmodel.ParseCode(args[0]); err == nil {
				return report.CodeText(w, code, opts)
			}
			rule, err := rules.Lookup(rules.ID(args[0]))
			if err != nil {
				return err
			}
			return report.RuleText(w, rule, opts)
		},
	}
}
