import { describeProvider } from "@mooring/core/testing";
import { describe, expect, it } from "vitest";
import { combinedHarness, hetznerHarness, memoryHarness, openStackHarness } from "./conformance/harnesses.ts";

const MEMORY_SERVER = { type: "small", image: "debian-13" };

describeProvider(
  { describe, it },
  { name: "the in-memory fake", start: memoryHarness, servers: MEMORY_SERVER },
);
describeProvider(
  { describe, it },
  { name: "Hetzner over its fake", start: hetznerHarness, servers: { type: "cx23", image: "debian-13" } },
);
describeProvider(
  { describe, it },
  { name: "OpenStack over its fake", start: openStackHarness, servers: { type: "m1.small", image: "dummy" } },
);
describeProvider(
  { describe, it },
  {
    name: "a combination of two clouds",
    start: () => combinedHarness(memoryHarness, hetznerHarness),
    servers: MEMORY_SERVER,
  },
);
describeProvider(
  { describe, it },
  {
    name: "a combination of two projects",
    start: () => combinedHarness(memoryHarness, memoryHarness),
    servers: MEMORY_SERVER,
  },
);

/** The titles of the checks that the in-memory provider fails once `spoil` has changed it. */
async function failedChecks(spoil, without = []) {
  const checks = [];
  const start = () => {
    const harness = memoryHarness();
    return { ...harness, connect: (options) => spoil(harness.connect(options), harness) };
  };
  const runner = { describe: (_, body) => body(), it: (title, body) => checks.push({ title, body }) };
  describeProvider(runner, { name: "broken", start, without, servers: MEMORY_SERVER });
  const outcomes = await Promise.allSettled(checks.map(({ body }) => body()));
  return checks.filter((_, i) => outcomes[i].status === "rejected").map(({ title }) => title);
}

describe("the suite catches a provider that", () => {
  it("reports an outage as gone", async () => {
    const failed = await failedChecks((provider) => {
      const lookupAll = (nodes, options) =>
        provider.instances
          .lookupAll(nodes, options)
          .catch(() => nodes.map(({ spec }) => ({ kind: "gone", providerID: spec.providerID })));
      return { ...provider, instances: { ...provider.instances, lookupAll } };
    });
    expect(failed).toEqual(["never takes an outage for a deleted server"]);
  });

  it("deletes a foreign route", async () => {
    const failed = await failedChecks(({ routes, ...provider }) => {
      async function sync(nodes, options) {
        for (const route of await routes.list()) if (!route.managed) await routes.delete(route);
        return routes.sync(nodes, options);
      }
      return { ...provider, routes: { ...routes, sync } };
    });
    expect(failed).toContain("leaves routes that may be someone else's");
  });

  it("is not idempotent", async () => {
    const failed = await failedChecks(({ loadBalancer, ...provider }) => {
      async function ensure(service, nodes, options) {
        await loadBalancer.delete(service);
        return loadBalancer.ensure(service, nodes, options);
      }
      return { ...provider, loadBalancer: { ...loadBalancer, ensure } };
    });
    expect(failed).toContain("creates a balancer, has nothing more to do after a restart, and deletes it");
  });

  it("deletes more than it had planned", async () => {
    const failed = await failedChecks(({ loadBalancer, ...provider }) => {
      const planDelete = async (service) => ({ ...(await loadBalancer.planDelete(service)), changes: [] });
      return { ...provider, loadBalancer: { ...loadBalancer, planDelete } };
    });
    expect(failed).toEqual(["plans a deletion as it then carries it out"]);
  });

  it("ignores source ranges", async () => {
    const failed = await failedChecks(({ loadBalancer, ...provider }) => {
      const ensure = (service, ...rest) =>
        loadBalancer.ensure({ ...service, spec: { ports: service.spec.ports } }, ...rest);
      return { ...provider, loadBalancer: { ...loadBalancer, ensure } };
    });
    expect(failed).toEqual(["enforces source ranges, or exposes nothing"]);
  });

  it("freezes the backends of a Service that it refuses", async () => {
    const failed = await failedChecks(({ loadBalancer, ...provider }) => {
      const update = (...args) => loadBalancer.plan(...args).then(() => loadBalancer.update(...args));
      return { ...provider, loadBalancer: { ...loadBalancer, update } };
    });
    expect(failed).toEqual(["follows the Nodes in update while ensure refuses the Service"]);
  });

  it("deletes a server that has no mark", async () => {
    const failed = await failedChecks(({ servers, ...provider }) => {
      const remove = (target, options) => servers.delete(target, { ...options, allowUnmarked: true });
      return { ...provider, servers: { ...servers, delete: remove } };
    });
    expect(failed).toEqual(["deletes a server without a mark only if that is allowed"]);
  });

  it("repeats a reboot whose answer was lost", async () => {
    const failed = await failedChecks(({ servers, ...provider }) => {
      const power = (...args) => servers.power(...args).catch(() => servers.power(...args));
      return { ...provider, servers: { ...servers, power } };
    });
    expect(failed).toEqual(["sends a reboot or a reset once, even if the answer is lost"]);
  });

  it("shows user data in a plan", async () => {
    const failed = await failedChecks(({ servers, ...provider }) => {
      const plan = async (spec) => ({ ...(await servers.plan(spec)), spec });
      return { ...provider, servers: { ...servers, plan } };
    });
    expect(failed).toEqual(["shows no user data in a plan, a result, a log line or an error"]);
  });

  it("shows its token", async () => {
    const failed = await failedChecks((provider, { secrets }) => ({ ...provider, token: secrets[0] }));
    expect(failed).toEqual(["shows no secret in an error, a log line or util.inspect"]);
  });

  it("hides a capability from the checks", async () => {
    expect(await failedChecks((provider) => provider, ["routes"])).toEqual([
      "has the capabilities that it declares",
    ]);
  });
});
