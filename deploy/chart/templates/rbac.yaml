{{- if .Values.rbac.create -}}
# All that `mooring run` may do in Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata: { name: mooring, namespace: {{ .Release.Namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: mooring }
rules:
  # With --delete-nodes=false, delete can go.
  - { apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch, delete] }
  - { apiGroups: [""], resources: [services], verbs: [get, list, watch, patch] }
  - { apiGroups: [""], resources: [nodes/status, services/status], verbs: [patch] }
  - { apiGroups: [""], resources: [events], verbs: [create, patch] }
  # To find the pods of a Service with externalTrafficPolicy: Local, where the cloud cannot probe for them.
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
  # Its UID is the default of --cluster-id.
  - { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
  # To ask who is reading /metrics, and whether they may. With --secure-port=0, both can go.
  - { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: mooring }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mooring }
subjects: [{ kind: ServiceAccount, name: mooring, namespace: {{ .Release.Namespace }} }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: mooring-leader-election, namespace: kube-system }
rules:
  # Kubernetes cannot limit create by name.
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
  # Add any other name that you give --leader-elect-resource-name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [cloud-controller-manager, mooring-hcloud, mooring-openstack]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: mooring-leader-election, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: mooring-leader-election }
subjects: [{ kind: ServiceAccount, name: mooring, namespace: {{ .Release.Namespace }} }]
---
# A Node is deleted only if its kubelet has stopped renewing its Lease.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: mooring-heartbeats, namespace: kube-node-lease }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: mooring-heartbeats, namespace: kube-node-lease }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: mooring-heartbeats }
subjects: [{ kind: ServiceAccount, name: mooring, namespace: {{ .Release.Namespace }} }]
---
# This ConfigMap has the authorities of the cluster's client certificates, with which a scraper may sign in.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: mooring-client-ca, namespace: kube-system }
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [extension-apiserver-authentication]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: mooring-client-ca, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: mooring-client-ca }
subjects: [{ kind: ServiceAccount, name: mooring, namespace: {{ .Release.Namespace }} }]
---
# Not for Mooring itself: bind your scraper's account to it, with a ClusterRoleBinding.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: mooring-metrics-reader }
rules:
  - { nonResourceURLs: [/metrics], verbs: [get] }
{{- end }}
