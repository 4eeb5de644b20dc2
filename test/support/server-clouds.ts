import { createManualClock } from "@mooring/core/testing";
import { connectHetzner } from "@mooring/hetzner";
import { startFakeHetzner } from "@mooring/hetzner/testing";
import { connectOpenStack } from "@mooring/openstack";
import { startFakeOpenStack } from "@mooring/openstack/testing";
import { inProcess } from "./in-process.ts";

export const owner = {
  apiVersion: "example.com/v1",
  kind: "Pool",
  metadata: { namespace: "default", name: "workers", uid: "uid-1" },
};

/** What a test of servers needs to know of each fake. `parts` are the records that were made for servers. */
export const CLOUDS = {
  Hetzner: {
    start: (options) => startFakeHetzner({ actionMs: 3_000, ...options }),
    connect: connectHetzner,
    spec: { type: "cx23", image: "debian-13" },
    show: ({ name, labels, status, powerActions }) => ({
      name,
      labels,
      isOn: status === "running",
      restarts: powerActions.filter((action) => ["reboot", "reset"].includes(action)).length,
    }),
    parts: () => [],
    partsEach: 0,
  },
  OpenStack: {
    start: (options) => startFakeOpenStack({ pendingMs: 3_000, ...options }),
    connect: connectOpenStack,
    spec: { type: "m1.small", image: "dummy", bootVolume: { sizeGiB: 20 } },
    show: ({ name, metadata, status, reboots }) => ({
      name,
      labels: metadata,
      isOn: status === "ACTIVE",
      restarts: reboots,
    }),
    parts: ({ ports, volumes }) => [
      ...[...ports.values()].filter(({ device_owner }) => !device_owner.startsWith("network:")),
      ...volumes.values(),
    ],
    partsEach: 2,
  },
};

/** An empty project whose builds take a minute, on a manual clock. */
export async function startProject(cloud, options = {}) {
  const clock = createManualClock();
  const fake = await cloud.start({ clock, buildMs: 60_000, ...options });
  return {
    fake,
    clock,
    /** `intercept` is that of `inProcess`. */
    connect: (intercept?, more = {}) =>
      clock.finish(
        cloud.connect({
          env: fake.env,
          clusterID: "one",
          clock,
          dispatcher: inProcess(fake, intercept),
          ...more,
        }),
      ),
    specOf: (changes = {}) => ({ ...cloud.spec, owner, name: "worker-1", ...changes }),
    servers: () => [...fake.state.servers.values()].map(cloud.show),
    parts: () => cloud.parts(fake.state).length,
  };
}
