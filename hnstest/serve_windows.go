package hnstest

import (
	"fmt"

	"golang.org/x/sys/windows"
)

// checkStandIns fails unless both DLLs that hcsshim would load are hnswine's.
func checkStandIns() error {
	for _, dll := range []string{"vmcompute.dll", "computenetwork.dll"} {
		if windows.NewLazySystemDLL(dll).NewProc("HnskitStandIn").Find() != nil {
			return fmt.Errorf("%s is not the stand-in, so calls would change this machine's real network; "+
				"run the test on Linux with: GOOS=windows go test -exec hnswine", dll)
		}
	}
	return nil
}
