# A cluster with nothing wrong.
apiVersion: v1
items:
  - apiVersion: v1
    kind: Node
    metadata:
      annotations:
        alpha.kubernetes.io/provided-node-ip: 10.0.0.2
      labels:
        node.kubernetes.io/exclude-from-external-load-balancers: ""
      name: cp-1
    spec:
      podCIDRs:
        - 10.244.0.0/24
      providerID: hcloud://4709
    status:
      addresses:
        - address: 10.0.0.2
          type: InternalIP
        - address: cp-1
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
      annotations:
        alpha.kubernetes.io/provided-node-ip: 10.0.0.3
      name: worker-1
    spec:
      podCIDRs:
        - 10.244.1.0/24
      providerID: hcloud://4710
    status:
      addresses:
        - address: 10.0.0.3
          type: InternalIP
        - address: worker-1
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: prod
        cluster.x-k8s.io/control-plane: ""
      name: cp-1
      namespace: clusters
    spec:
      clusterName: prod
      providerID: hcloud://4709
    status:
      nodeRef:
        name: cp-1
      phase: Running
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Machine
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: prod
      name: worker-1
      namespace: clusters
    spec:
      clusterName: prod
      providerID: hcloud://4710
    status:
      nodeRef:
        name: worker-1
      phase: Running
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
      loadBalancer:
        ingress:
          - ip: 203.0.113.7
  - apiVersion: v1
    kind: Pod
    metadata:
      name: hcloud-cloud-controller-manager-x5f2k
      namespace: kube-system
    spec:
      containers:
        - args:
            - --cluster-cidr=10.244.0.0/16
          image: hcloud-cloud-controller-manager:v1.26.0
          name: main
      dnsPolicy: Default
    status:
      phase: Running
  - apiVersion: coordination.k8s.io/v1
    kind: Lease
    metadata:
      name: cloud-controller-manager
      namespace: kube-system
    spec:
      holderIdentity: cp-1_5c1e0b7a-93d4-4f28-a6b1-7e40c2d98f35
      leaseDurationSeconds: 15
      renewTime: "2026-03-02T10:00:03.518204Z"
kind: List
