package host_test

import (
	"fmt"
	"log"

	"github.com/hnskit/hnskit/host"
)

func ExampleBuild_Defects() {
	build, err := host.ParseBuild("10.0.20348.2655")
	if err != nil {
		log.Fatal(err)
	}
	for _, defect := range build.Defects() {
		fmt.Printf("%s; install %s\n", defect.Symptom, defect.Update)
	}
	// Output: pods may reach nothing at all, not even outside addresses; install KB5044281
}
