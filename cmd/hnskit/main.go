package main

import (
	"context"
	"github.com/go-json-experiment/json"
	"github.com/hnskit/hnskit"
	"os"
)

func main() {
	st, err := hnskit.LoadAll(context.Background(), hnskit.FromPath(os.Args[2]))
	r := hnskit.Check(st)
	json.MarshalWrite(os.Stdout, r)
	if err != nil {
		println(err.Error())
		os.Exit(2)
	}
	if r.Worst() == 3 {
		os.Exit(1)
	}
}
