apiVersion: v2
name: mooring
description: A cloud-controller-manager for OpenStack and Hetzner
version: 0.2.0
appVersion: 0.2.0
