# worker-2 joined without --cloud-provider=external, and worker-3 has a bare number for an ID.
# The network also holds a route to a deleted server, which shows only with the cloud's credentials.
apiVersion: v1
items:
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-1
    spec:
      podCIDRs:
        - 10.244.1.0/24
      providerID: hcloud://4709
    status:
      addresses:
        - address: 10.0.0.2
          type: InternalIP
        - address: worker-1
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-2
    spec:
      podCIDRs:
        - 10.244.2.0/24
    status:
      addresses:
        - address: 10.0.0.3
          type: InternalIP
        - address: worker-2
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
  - apiVersion: v1
    kind: Node
    metadata:
      name: worker-3
    spec:
      podCIDRs:
        - 10.244.3.0/24
      providerID: "4711"
    status:
      addresses:
        - address: 10.0.0.4
          type: InternalIP
        - address: worker-3
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
  - apiVersion: v1
    kind: Service
    metadata:
      annotations:
        load-balancer.hetzner.cloud/location: fsn1
      name: web
      namespace: default
      uid: 0d6f1c52-8a47-4b1e-b3c9-5e2a7f604d18
    spec:
      ports:
        - nodePort: 30080
          port: 80
          protocol: TCP
      type: LoadBalancer
    status:
      loadBalancer: {}
  - apiVersion: v1
    involvedObject:
      kind: Service
      name: web
      namespace: default
    kind: Event
    lastTimestamp: "2026-03-02T10:00:00Z"
    message: the providerID of a Node does not start with hcloud://
    metadata:
      name: web.17b8e3a1c94d20f6
      namespace: default
    reason: SyncLoadBalancerFailed
    type: Warning
kind: List
