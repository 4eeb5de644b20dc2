# openstack or hcloud.
cloudProvider: ""

image:
  # No image is published. Build one with deploy/Dockerfile, and push it to a registry of your own.
  repository: ""
  # Default: the chart's version.
  tag: ""
  pullSecrets: []

# A Secret in the release's namespace, as the Go controller has it. Default on OpenStack: cloud-config, with the key
# cloud.conf. On Hetzner: hcloud, with the key token and perhaps network.
secretName: ""

# The range that the Nodes' pod ranges come from. Two are separated by a comma.
clusterCIDR: 10.244.0.0/16
# OpenStack only: the name in the balancers' names. After a move it must be the Go controller's.
clusterName: kubernetes
# What marks the cloud's resources as this cluster's. Default: the UID of kube-system, which a restore changes.
clusterID: ""

# Further flags of `mooring run`, such as --apply-held=default/web.
extraArgs: []
# Further entries of the container's env, such as HCLOUD_LOAD_BALANCERS_LOCATION.
extraEnv: []

# A host has the port only once, so a second replica waits for a second Node.
replicas: 2
port: 10258
nodeSelector: {}
resources:
  requests: { cpu: 100m, memory: 192Mi }
  limits: { memory: 512Mi }

rbac:
  # Turn it off for a second release in the same namespace, which then shares the first one's account.
  create: true

serviceMonitor:
  # Needs the Prometheus Operator.
  enabled: false
  # Those by which your Prometheus selects its monitors.
  labels: {}
  # The service account of that Prometheus, which is then allowed to read /metrics.
  scraper: { namespace: "", name: "" }
