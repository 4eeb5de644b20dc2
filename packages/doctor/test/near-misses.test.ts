import { buildService } from "@mooring/core/testing";
import { hetzner } from "@mooring/hetzner";
import { openstack } from "@mooring/openstack";
import { expect, it } from "vitest";

const INTERNAL = "service.beta.kubernetes.io/openstack-internal-load-balancer";
const PRIVATE = "load-balancer.hetzner.cloud/disable-public-network";
const KEEP = "loadbalancer.openstack.org/keep-floatingip";

const guesses = (key: string) =>
  [openstack, hetzner]
    .flatMap((cloud) => cloud.validateService(buildService({ annotations: { [key]: "true" } })).warnings)
    .map(({ hint }) => /"(.*?)"/.exec(hint)?.[1]);

it.each([
  ["loadbalancer.hetzner.cloud/disable-public-network", PRIVATE],
  ["load-balancer.hetzner.com/disable-public-network", PRIVATE],
  ["Load-Balancer.Hetzner.Cloud/disable_public_network", PRIVATE],
  ["lb.hetzner.cloud/disable-public-network", PRIVATE],
  ["hcloud/disable-public-network", PRIVATE],
  ["load-balancer.hetzner.cloud.disable-public-network", PRIVATE],
  ["disable-public-network", PRIVATE],
  ["hetzner.cloud/location", "load-balancer.hetzner.cloud/location"],
  ["loadbalancer.hetzner.cloud/qqq", "load-balancer.hetzner.cloud/"],
  ["loadbalancer.opnstack.org/keep-floatingip", KEEP],
  ["service.beta.kubernetes.io/keep-floatingip", KEEP],
  ["service.beta.kubernetes.io/openstack-keep-floatingip", KEEP],
  ["loadbalancer.openstack.org/openstack-internal-load-balancer", INTERNAL],
  ["loadbalancer.openstack.org/internal", INTERNAL],
  ["service.kubernetes.io/openstack-internal-load-balancer", INTERNAL],
  ["service.beta.kubernetes.io/openstack-internal-loadbalancer", INTERNAL],
  ["service.beta.kubernetes.io/openstack-load-balancer-internal", INTERNAL],
])("%s is pointed to %s", (key, real) => expect(guesses(key)).toEqual([real]));

it.each([
  "service.beta.kubernetes.io/aws-load-balancer-internal",
  "service.beta.kubernetes.io/azure-load-balancer-internal",
  "service.beta.kubernetes.io/aws-load-balancer-proxy-protocol",
  "external-dns.alpha.kubernetes.io/hostname",
  "octavia.ingress.kubernetes.io/internal",
  "csi.hetzner.cloud/location",
  "cinder.csi.openstack.org/availability-zone",
  "kubernetes.digitalocean.com/load-balancer-id",
  "kubernetes.io/name",
  "app.kubernetes.io/name",
  "name",
])("%s is another product's", (key) => expect(guesses(key)).toEqual([]));
