package main

func Example() {
	main()
	// Output:
	// service range 10.96.0.0/12 overlaps node network 10.100.8.0/22
	// pod range 10.244.0.0/16 has room for 256 nodes of /24, but there are 300
	// kubeadm init --pod-network-cidr=10.102.0.0/15 --service-cidr=10.101.0.0/16
}
