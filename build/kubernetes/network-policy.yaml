# An example. Agents take no connections, and reach only the cluster's DNS and HTTPS on public IPv4 addresses.
# It holds only where the cluster's network plugin enforces policies. The console needs no rule: it goes through the kubelet.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: signalbox-agents
  namespace: signalbox
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/managed-by: signalbox
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: kube-system
          podSelector:
            matchLabels:
              k8s-app: kube-dns
      ports:
        - { protocol: UDP, port: 53 }
        - { protocol: TCP, port: 53 }
    # To allow only your model's provider and package registries, name your egress proxy here instead.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            # Private and shared ranges, and the link-local one in which clouds serve a node's credentials.
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        - { protocol: TCP, port: 443 }
