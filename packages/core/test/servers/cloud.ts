import { CloudError } from "@mooring/core";
import { createProvider } from "@mooring/core/driver";
import { createFakeClock } from "@mooring/core/testing";

export const owner = {
  apiVersion: "example.com/v1",
  kind: "Pool",
  metadata: { namespace: "default", name: "workers", uid: "uid-1" },
};

export const specOf = (changes = {}) => ({
  owner,
  name: "worker-1",
  type: "small",
  image: "debian-13",
  ...changes,
});

export const errorOf = (code, message = "staged", more = {}) =>
  new CloudError(message, { code, hint: "None.", ...more });

export const LOST = () => errorOf("unreachable", "no answer", { mayHaveApplied: true });

/**
 * A cloud with all that makes servers hard: equal names, a list that lags both ways, builds that fail late, and disks
 * that outlive their servers. `before` and `after` run once around the next write of a kind, and may throw.
 */
export function awkwardCloud({
  lagMs = 0,
  buildMs = 5_000,
  clock = createFakeClock({ realTime: false }),
  prefix = "",
} = {}) {
  const cloud = {
    clock,
    records: [],
    disks: [],
    writes: [],
    faults: [],
    unreachable: new Map(),
    outage: undefined,
    before: {},
    after: {},
  };
  const hasPassed = (time, ms) => time !== undefined && clock.now() >= time + ms;
  const find = (id) => cloud.records.find((record) => record.id === id);

  function show(record) {
    const { id, name, labels, madeAt, fault } = record;
    const phase = hasPassed(madeAt, buildMs) ? (fault ? "failed" : "built") : "building";
    const state = record.state ?? { building: "transitioning", failed: "error", built: "running" }[phase];
    const details = { labels: { ...labels }, tags: [], createdAt: new Date(madeAt).toISOString() };
    const instance = {
      providerID: `awkward://${id}`,
      id,
      name,
      state,
      cloudState: state,
      addresses: [],
      labels: {},
      details,
    };
    return { instance, phase, fault };
  }
  function hook(hooks, kind) {
    const staged = hooks[kind];
    delete hooks[kind];
    return staged?.();
  }
  const write =
    (kind, effect) =>
    async (...args) => {
      await hook(cloud.before, kind);
      cloud.writes.push(kind);
      const result = effect(...args);
      await hook(cloud.after, kind);
      return result ?? {};
    };
  function add({ name, labels }) {
    const id = `${prefix}${cloud.records.length + 1}`;
    cloud.records.push({ id, name, labels: { ...labels }, madeAt: clock.now(), fault: cloud.faults.shift() });
    cloud.disks.push({ id: `disk-${id}`, serverID: id, labels });
    return { id };
  }
  const isListed = ({ madeAt, deletedAt }) => hasPassed(madeAt, lagMs) && !hasPassed(deletedAt, lagMs);
  const alive = () => cloud.records.filter(({ deletedAt }) => deletedAt === undefined);

  const driver = {
    name: "awkward",
    instances: {
      schemes: ["awkward"],
      idOf: (providerID) => providerID.split("//")[1],
      async list() {
        if (cloud.outage) throw cloud.outage;
        return { servers: cloud.records.filter(isListed).map(show), unreachable: cloud.unreachable };
      },
      get: async (id) =>
        cloud.unreachable.get(id) ?? (alive().includes(find(id)) ? show(find(id)) : undefined),
    },
    servers: {
      rules: {
        markPrefix: "mooring.",
        hasUniqueNames: false,
        listLagMs: 60_000,
        maxUserDataBytes: 1000,
        maxLabels: 20,
        checkName() {},
        checkLabel() {},
      },
      factsOf: ({ phase, fault }) => ({ phase, fault }),
      prepare: async (desired) => desired,
      create: write("create", add),
      delete: write(
        "delete",
        ({ instance }) => void Object.assign(find(instance.id), { deletedAt: clock.now() }),
      ),
      power: write(
        "power",
        ({ instance }, action) =>
          void Object.assign(find(instance.id), { state: action === "stop" ? "stopped" : "running" }),
      ),
      relabel: write("relabel", ({ instance }, { set, remove }) => {
        for (const key of remove) delete find(instance.id).labels[key];
        Object.assign(find(instance.id).labels, set);
      }),
      leftovers: async () => ({
        found: cloud.disks
          .filter(({ serverID }) => !alive().includes(find(serverID)))
          .map((disk) => ({
            ...disk,
            resource: "disk",
            delete: async () => void cloud.disks.splice(cloud.disks.indexOf(disk), 1),
          })),
      }),
    },
  };
  const connect = (options = {}) => createProvider(driver, { clusterID: "one", clock, ...options });
  return Object.assign(cloud, { add, connect, ids: () => alive().map(({ id }) => id), ...connect() });
}

export const throwing = (error) => () => {
  throw error;
};
