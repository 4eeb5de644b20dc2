import { describe, expect, it, onTestFinished } from "vitest";
import { CLOUDS, owner, startProject } from "./support/server-clouds.ts";

const LABELS = { a: "1", b: "2" };
const RUNNING = { name: "worker-1", labels: LABELS, isOn: true, restarts: 0 };

const ensure = ({ servers }, { specOf }) => servers.ensure(specOf({ labels: LABELS }));
const deleteOwned = ({ servers }) => servers.delete({ owner });
const power =
  (action) =>
  ({ servers }, _, made) =>
    servers.power(made.instance, action);

/** `arrange` is not disturbed. `run` is cut off, and `finish`, by default `run` again, must leave the servers in `left`. */
const FLOWS = {
  "making a server": { run: ensure, left: [RUNNING] },
  "making a server that is then not wanted": { run: ensure, finish: deleteOwned, left: [] },
  "a failed build": {
    arrange(_, { fake }) {
      for (let i = 0; i < 3; i++) fake.failNextBuild({ code: "no-capacity" });
    },
    async run(...args) {
      const error = await ensure(...args).catch((thrown) => thrown);
      if (error.code !== "no-capacity") throw error;
    },
    left: [],
  },
  "two processes that made the same server": {
    async arrange(one, project, other) {
      const providers = [one, other];
      // Both read the list before either writes.
      await Promise.all(providers.map(({ instances }) => instances.list()));
      const spec = project.specOf({ labels: LABELS });
      for (const { servers } of providers) await servers.ensure(spec, { wait: false });
      await project.clock.sleep(60_000);
    },
    // Its names are unique, so there is no twin to remove.
    isIdleOn: "Hetzner",
    run: ensure,
    left: [RUNNING],
  },
  "changing labels": {
    arrange: ({ servers }, { specOf }) => servers.ensure(specOf({ labels: { b: "1", c: "3" } })),
    run: ensure,
    left: [RUNNING],
  },
  "deleting an owner's servers": {
    arrange: ({ servers }, { specOf }) =>
      Promise.all(["a", "b"].map((name) => servers.ensure(specOf({ name })))),
    run: deleteOwned,
    left: [],
  },
  "deleting by providerID": {
    arrange: ensure,
    run: ({ servers }, _, made) => servers.delete(made.instance),
    left: [],
  },
  stopping: { arrange: ensure, run: power("stop"), left: [{ ...RUNNING, isOn: false }] },
  // Whoever is told that it may have gone out, or has lost all memory, decides for themselves whether to ask again.
  rebooting: { arrange: ensure, run: power("reboot"), isOnce: true },
};

const BROKEN = () => Object.assign(new Error("other side closed"), { code: "UND_ERR_SOCKET" });

/** Runs a flow with its request number `cut` broken. Gives `false` if it has no such request. */
async function runWithCut(cloud, flow, cut, { when, restarts }): Promise<boolean> {
  // Only a process that lives on can know of a create that no list shows yet.
  const project = await startProject(cloud, { buildMs: 10_000, listLagMs: restarts ? 0 : 20_000 });
  onTestFinished(() => project.fake.close());
  const { clock, fake, servers } = project;
  const bystander = fake.addServer({ name: "bystander" });
  const partsBefore = project.parts();
  const ours = () => servers().filter(({ name }) => name !== bystander.name);
  const [one, other] = [await project.connect(), await project.connect()];
  const made = await clock.finish(Promise.resolve(flow.arrange?.(one, project, other)));

  const surplus = () => ours().length - new Set(ours().map(({ name }) => name)).size;
  const surplusBefore = surplus();

  let [untilCut, wasCut, hasDoubled] = [Number.POSITIVE_INFINITY, false, false];
  function watching(_request, answer) {
    const reply = answer();
    hasDoubled ||= surplus() > surplusBefore;
    return reply;
  }
  function cutting(request, answer) {
    if (wasCut && restarts) throw BROKEN();
    if (untilCut-- !== 0) return watching(request, answer);
    wasCut = true;
    if (when === "after") watching(request, answer);
    throw BROKEN();
  }
  const first = await project.connect(cutting, { http: { maxAttempts: 1 } });
  untilCut = cut;
  const error = await clock.finish(
    flow.run(first, project, made).then(
      () => undefined,
      (thrown) => thrown,
    ),
  );
  if (!wasCut) {
    expect(error).toBeUndefined();
    return false;
  }

  const isLeftOpen = flow.isOnce && (restarts || error?.mayHaveApplied);
  const finish = flow.finish ?? (error && !isLeftOpen ? flow.run : undefined);
  if (finish) await clock.finish(finish(restarts ? await project.connect(watching) : first, project, made));
  await clock.advance(600_000);

  const own = (labels) =>
    Object.fromEntries(Object.entries(labels).filter(([key]) => !key.startsWith("mooring.")));
  const left = flow.left ?? [{ ...RUNNING, restarts: isLeftOpen ? expect.toBeOneOf([0, 1]) : 1 }];
  expect(
    {
      servers: ours().map((server) => ({ ...server, labels: own(server.labels) })),
      parts: project.parts() - partsBefore,
      hasDoubled,
      hasBystander: fake.state.servers.has(bystander.id),
    },
    `cut at request ${cut}`,
  ).toEqual({ servers: left, parts: left.length * cloud.partsEach, hasDoubled: false, hasBystander: true });
  return true;
}

const CUTS = ["before", "after"].flatMap((when) => [false, true].map((restarts) => ({ when, restarts })));

describe.each(Object.entries(CLOUDS))("on %s", (name, cloud) => {
  describe.each(Object.entries(FLOWS))("%s doubles and leaks nothing", (_, flow) => {
    it.each(CUTS)("cut off $when each request takes effect, with a restart: $restarts", async (how) => {
      let cuts = 0;
      while (await runWithCut(cloud, flow, cuts, how)) cuts++;
      expect(cuts).toBeGreaterThanOrEqual(flow.isIdleOn === name ? 1 : 2);
    });
  });
});
