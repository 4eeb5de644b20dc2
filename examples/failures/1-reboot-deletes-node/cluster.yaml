# The cloud controller came after the cluster. The server of worker-1 is called prod-worker-1-x7,
# so a search by name finds nothing, and a dead Pod still holds the Lease.
apiVersion: v1
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: cp-1
    spec:
      providerID: openstack:///7b9c4f1e-52d3-4a86-9e07-000000000001
    status:
      addresses:
        - address: 10.0.0.11
          type: InternalIP
        - address: cp-1
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
        systemUUID: 7b9c4f1e-52d3-4a86-9e07-000000000001
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-1
    spec:
      taints:
        - effect: NoSchedule
          key: node.cloudprovider.kubernetes.io/uninitialized
          value: "true"
    status:
      addresses:
        - address: 10.0.0.12
          type: InternalIP
        - address: worker-1
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
        systemUUID: 7b9c4f1e-52d3-4a86-9e07-000000000002
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata:
      name: cloud-controller-manager
      namespace: kube-system
    spec:
      holderIdentity: cp-1_5c1e0b7a-93d4-4f28-a6b1-7e40c2d98f35
      leaseDurationSeconds: 15
      renewTime: "2026-03-02T07:12:41.318204Z"
kind: List
