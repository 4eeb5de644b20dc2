# A cluster with nothing wrong.
apiVersion: v1
items:
  - apiVersion: v1
    kind: Node
    metadata:
      annotations:
        alpha.kubernetes.io/provided-node-ip: 10.0.0.11
      labels:
        node.kubernetes.io/exclude-from-external-load-balancers: ""
      name: cp-1
    spec:
      podCIDRs:
        - 10.244.0.0/24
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
  - apiVersion: v1
    kind: Node
    metadata:
      annotations:
        alpha.kubernetes.io/provided-node-ip: 10.0.0.12
      name: worker-1
    spec:
      podCIDRs:
        - 10.244.1.0/24
      providerID: openstack:///7b9c4f1e-52d3-4a86-9e07-000000000002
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
      providerID: openstack:///7b9c4f1e-52d3-4a86-9e07-000000000001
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
      providerID: openstack:///7b9c4f1e-52d3-4a86-9e07-000000000002
    status:
      nodeRef:
        name: worker-1
      phase: Running
  - apiVersion: v1
    kind: Service
    metadata:
      annotations:
        loadbalancer.openstack.org/keep-floatingip: "true"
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
      name: openstack-cloud-controller-manager-x5f2k
      namespace: kube-system
    spec:
      containers:
        - args:
            - --cluster-cidr=10.244.0.0/16
          image: openstack-cloud-controller-manager:v1.33.0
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
