# A namespace for agents, and all that Signalbox may do in it. docs/kubernetes.md says how to use it.
apiVersion: v1
kind: Namespace
metadata:
  name: signalbox
  labels:
    # Whoever may create a Job could otherwise ask for a privileged pod.
    pod-security.kubernetes.io/enforce: restricted
---
# The console's identity. No pod runs as it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: signalbox-console
  namespace: signalbox
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: signalbox-console
  namespace: signalbox
rules:
  # Start a run, adopt it, and end it.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, list, delete]
  # Follow the runs' pods, and end one without its grace when it has nothing to hand over.
  - apiGroups: ['']
    resources: [pods]
    verbs: [list, watch, delete]
  # Send the checkout in, and read the transcript and the commits. A WebSocket needs get, and from Kubernetes 1.35 create too.
  - apiGroups: ['']
    resources: [pods/exec]
    verbs: [get, create]
  # Say why a Job has no pod, as when a quota is used up.
  - apiGroups: ['']
    resources: [events]
    verbs: [list]
  # See that the credential is there before anything starts. Use the name in sandbox.kubernetes.secret.
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [signalbox-credentials]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: signalbox-console
  namespace: signalbox
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: signalbox-console
# Add your team's users or group here, to let each use their own login.
subjects:
  - kind: ServiceAccount
    name: signalbox-console
    namespace: signalbox
