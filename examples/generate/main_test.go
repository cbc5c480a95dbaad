package main

func Example() {
	main()
	// Output:
	// C:\etc\cni\net.d\10-flannel.conf
	// C:\etc\kube-flannel\net-conf.json
	// C:\run\flannel\subnet.env
	// C:\sourcevip\sourceVipRequest.json
	// FLANNEL_NETWORK=10.244.0.0/16
	// FLANNEL_SUBNET=10.244.3.1/24
	// FLANNEL_MTU=1450
	// FLANNEL_IPMASQ=false
	// kube-proxy --hostname-override=win-1 --network-name=flannel.4096 --proxy-mode=kernelspace --source-vip=10.244.3.2
}
