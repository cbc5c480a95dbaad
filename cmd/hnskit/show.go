package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hnskit/hnskit/report"
)

func newShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show PATH...",
		Short: "Print what was read, and from where",
		Long:  "Show prints each value that was understood with its file and line, and the files that were not recognised.\n" + pathHelp,
		Args:  needPaths,
	}
	out := addOutput(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		st, partial, err := load(cmd, paths)
		if err != nil {
			return err
		}
		if inventory := report.NewInventory(st); out.format == "json" {
			err = report.JSON(cmd.OutOrStdout(), inventory)
		} else {
			err = report.InventoryText(cmd.OutOrStdout(), inventory, out.text())
		}
		switch {
		case err == nil && partial:
			return errCouldNotRun
		case err == nil && !recognisedAny(st):
			return errors.New(whatIsRead)
		}
		return err
	}
	return cmd
}
