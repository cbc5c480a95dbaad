package source_test

import (
	"errors"
	"fmt"

	"github.com/hnskit/hnskit/flannelcfg"
	"github.com/hnskit/hnskit/source"
)

// One error holds all that is wrong with a file.
func ExampleProblemsOf() {
	_, err := flannelcfg.ParseNetConf("net-conf.json", []byte(`{
  "Network": "10.244.0.0",
  "EnableIPv6": "no"
}`))
	fmt.Println(errors.Is(err, source.ErrValue))
	for _, problem := range source.ProblemsOf(err) {
		fmt.Println(problem.Pos.Line, problem.Message)
	}
	// Output:
	// true
	// 2 "Network" holds "10.244.0.0", which is not a CIDR
	// 3 "EnableIPv6" is a string, but must be true or false
}
