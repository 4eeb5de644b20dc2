# OpenShift links a Machine without a providerID by internal address, and this one lists its floating IP.
apiVersion: v1
items:
  - apiVersion: machine.openshift.io/v1beta1
    kind: Machine
    metadata:
      name: prod-worker-0-k8d4s
      namespace: openshift-machine-api
    spec: {}
    status:
      addresses:
        - address: 172.16.5.46
          type: InternalIP
      phase: Provisioned
  - apiVersion: v1
    kind: Node
    metadata:
      name: prod-worker-0-k8d4s
    spec:
      providerID: openstack:///7b9c4f1e-52d3-4a86-9e07-000000000003
    status:
      addresses:
        - address: 10.0.3.2
          type: InternalIP
        - address: 172.16.5.46
          type: ExternalIP
        - address: prod-worker-0-k8d4s
          type: Hostname
      conditions:
        - lastHeartbeatTime: "2026-03-02T10:00:00Z"
          status: "True"
          type: Ready
      nodeInfo:
        kubeletVersion: v1.33.4
        systemUUID: 7b9c4f1e-52d3-4a86-9e07-000000000003
kind: List
