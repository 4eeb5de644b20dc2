# The workload cluster. Its one Node has joined, and nothing has given it a providerID.
apiVersion: v1
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: prod-control-plane-7xk2p
    spec:
      taints:
        - effect: NoSchedule
          key: node.cloudprovider.kubernetes.io/uninitialized
          value: "true"
    status:
      addresses:
        - address: 192.168.40.18
          type: InternalIP
        - address: prod-control-plane-7xk2p
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
        systemUUID: 7b9c4f1e-52d3-4a86-9e07-000000000001
kind: List
