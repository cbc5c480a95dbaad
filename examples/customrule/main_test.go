package main

func Example() {
	main()
	// Output:
	// warning site/approved-build on win-1: build 20348 is not the approved 26100
}
