// Diagnose checks a node's files and prints the report. With no argument it
// takes a bundled node, which is synthetic, whose source VIP dates from before
// the node rejoined its cluster.
//
//	go run ./examples/diagnose [PATH...]
package main

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"log"
	"os"

	"github.com/hnskit/hnskit"
	"github.com/hnskit/hnskit/report"
	"github.com/hnskit/hnskit/source"
)

//go:embed bundle
var embedded embed.FS

func main() {
	if err := diagnose(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func diagnose(paths []string) error {
	var sources []hnskit.Source
	for _, path := range paths {
		sources = append(sources, hnskit.FromPath(path))
	}
	if len(paths) == 0 {
		bundle, err := fs.Sub(embedded, "bundle")
		if err != nil {
			return err
		}
		sources = append(sources, hnskit.FromFS(bundle))
	}
	st, err := hnskit.LoadAll(context.Background(), sources...)
	// Problems are with single files. The rest is checked, and the report lists them.
	if _, partial := errors.AsType[source.Problems](err); err != nil && !partial {
		return err
	}
	return report.Text(os.Stdout, hnskit.Check(st), report.TextOptions{})
}
