# The management cluster. The workers wait for the first control-plane Machine.
apiVersion: v1
items:
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: Machine
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: prod
        cluster.x-k8s.io/control-plane: ""
      name: prod-control-plane-7xk2p
      namespace: clusters
    spec:
      clusterName: prod
      providerID: openstack:///7b9c4f1e-52d3-4a86-9e07-000000000001
    status:
      addresses:
        - address: 192.168.40.18
          type: InternalIP
        - address: 10.8.0.25
          type: ExternalIP
      conditions:
        - reason: WaitingForNodeRef
          status: "False"
          type: NodeHealthy
      phase: Provisioned
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: Machine
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: prod
      name: prod-md-0-4hq8z
      namespace: clusters
    spec:
      clusterName: prod
    status:
      conditions:
        - reason: WaitingForBootstrapData
          status: "False"
          type: InfrastructureReady
      phase: Pending
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: Machine
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: prod
      name: prod-md-0-b6wtn
      namespace: clusters
    spec:
      clusterName: prod
    status:
      conditions:
        - reason: WaitingForBootstrapData
          status: "False"
          type: InfrastructureReady
      phase: Pending
  - apiVersion: cluster.x-k8s.io/v1beta1
    kind: Machine
    metadata:
      labels:
        cluster.x-k8s.io/cluster-name: prod
      name: prod-md-0-m2c9r
      namespace: clusters
    spec:
      clusterName: prod
    status:
      conditions:
        - reason: WaitingForBootstrapData
          status: "False"
          type: InfrastructureReady
      phase: Pending
kind: List
