#!/bin/sh
# The guest's whole start-up. Its addresses are those of guest.go.
set -eux
export PATH=/usr/local/bin:/usr/sbin:/usr/bin

mount --make-rshared /
mount -t cgroup2 cgroup2 /sys/fs/cgroup
hostname guest
echo '127.0.0.1 localhost guest' >/etc/hosts
: >/etc/resolv.conf
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.2/24 dev eth0
ip route add default via 10.0.2.1
echo 1 >/proc/sys/net/ipv4/ip_forward
modprobe --all overlay nf_conntrack

containerd --log-level=warn &
kube-proxy --kubeconfig=/etc/node/kubeconfig --cluster-cidr=10.244.0.0/24 --conntrack-max-per-core=0 &
until [ -S /run/containerd/containerd.sock ]; do sleep 1; done
exec kubelet --kubeconfig=/etc/node/kubeconfig --config=/etc/node/kubelet.yaml --node-ip=10.0.2.2 --housekeeping-interval=60s
