# All that `mooring run` may do in Kubernetes.
apiVersion: v1
kind: ServiceAccount
metadata: { name: mooring, namespace: kube-system }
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
  # Its UID is the default of --cluster-id.
  - { apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: mooring }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mooring }
subjects: [{ kind: ServiceAccount, name: mooring, namespace: kube-system }]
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
subjects: [{ kind: ServiceAccount, name: mooring, namespace: kube-system }]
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
subjects: [{ kind: ServiceAccount, name: mooring, namespace: kube-system }]
