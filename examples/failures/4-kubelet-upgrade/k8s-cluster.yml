# Kubespray's group variables, before an upgrade. Check them with --kubernetes-version 1.26.
kube_version: v1.25.6
cloud_provider: external
kube_feature_gates:
  - CSIMigration=true
  - CSIMigrationOpenStack=true
  - ExpandCSIVolumes=true
