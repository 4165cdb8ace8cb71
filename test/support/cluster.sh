#!/usr/bin/env bash
# A Kubernetes cluster: cluster.sh DIR [node]. It is the first process of namespaces of its own, so nothing of it can be
# reached but through the sockets in DIR, and all of it ends with its input. cluster.ts writes the files that it names.
set -euo pipefail
cd "$1"
ip link set lo up

etcd --data-dir etcd --unsafe-no-fsync >etcd.log 2>&1 &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir certs --bind-address 127.0.0.1 --advertise-address 127.0.0.1 \
  --endpoint-reconciler-type none --token-auth-file tokens.csv --authorization-mode RBAC --service-cluster-ip-range 10.0.0.0/24 \
  --service-account-key-file sa.key --service-account-signing-key-file sa.key --service-account-issuer test \
  --audit-policy-file audit.json --audit-log-path audit.log --audit-log-maxsize 1000 >apiserver.log 2>&1 &
socat UNIX-LISTEN:api.sock,fork,backlog=1024 TCP:127.0.0.1:6443,nodelay 2>/dev/null &
socat TCP-LISTEN:8099,fork,reuseaddr UNIX:model.sock 2>/dev/null &

if [ "${2:-}" = node ]; then
  for folder in run var/lib var/log; do
    mkdir -p "root/$folder"
    mount --bind "root/$folder" "/$folder"
  done
  # The kubelet insists on these values, and must not set them on this machine.
  for setting in vm/overcommit_memory=1 kernel/panic=10 kernel/panic_on_oops=1; do
    file=root/$(basename "${setting%=*}")
    echo "${setting#*=}" >"$file"
    mount --bind "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
  ip address add 192.0.2.1/32 dev lo
  containerd --config containerd.toml >containerd.log 2>&1 &
fi

until [ -s certs/apiserver.crt ] && kubectl --kubeconfig inside.json get --raw /readyz >/dev/null 2>&1; do sleep 0.5; done
controllers=job,garbagecollector,serviceaccount,namespace,resourcequota,ttl-after-finished,nodelifecycle
kube-controller-manager --kubeconfig inside.json --leader-elect=false --secure-port 0 --controllers "$controllers" >controllers.log 2>&1 &
if [ "${2:-}" = node ]; then
  kube-scheduler --kubeconfig inside.json --leader-elect=false --secure-port 0 >scheduler.log 2>&1 &
  until [ -e images.ready ]; do sleep 0.2; done
  kubelet --config kubelet.json --kubeconfig inside.json --cert-dir kubelet-certs --node-ip 192.0.2.1 \
    --hostname-override 192.0.2.1 >kubelet.log 2>&1 &
fi
read -r _ || true
