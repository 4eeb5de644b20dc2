import { createControllers, kinds } from "@mooring/controllers";
import { createFakeCluster } from "@mooring/controllers/testing";
import { buildNode, buildService, createManualClock } from "@mooring/core/testing";
import { expect, onTestFinished } from "vitest";
import { clusterOf, lease, pod, TAINT } from "./support.ts";
import { HZ } from "./world.ts";

// The cases of fixes.slow.test.ts whose advice is about the cloud controller, or relies on it.

const set = Object.assign;
const MINUTE = 60_000;

/** Moves the world's Nodes into a fake cluster, which the doctor then reads and the real controllers can run on. */
async function withControllers(w) {
  const clock = createManualClock({ start: Date.parse("2026-03-02T09:00:00Z") });
  const cluster = createFakeCluster({ clock });
  for (const node of w.nodes) cluster.create(node);
  const others = w.objects.filter(({ kind }) => kind !== "Node");
  const stored = () => [kinds.Node, kinds.Service, kinds.Event].flatMap((kind) => cluster.list(kind));
  w.options = { cluster: { get: (path) => clusterOf([...others, ...stored()]).get(path) } };

  const cloud = await clock.finish(w.connect({ clock }));
  const life = new AbortController();
  let running: Promise<void> | undefined;
  onTestFinished(async () => {
    life.abort();
    await running;
    await cloud.close();
  });
  const wait = (minutes = 1) => clock.advance(minutes * MINUTE);
  function start() {
    running = createControllers({ cloud, kubernetes: cluster, clock }).run(life.signal);
    return wait();
  }
  return { cluster, start, wait };
}

async function withService(w) {
  const run = await withControllers(w);
  run.cluster.create(buildService());
  await run.start();
  const join = (name) => run.cluster.create(buildNode(w.fake.addServer({ name })));
  return { ...run, join };
}

/** The controller's Pod has this fault, and its status follows from its spec as a scheduler and a kubelet would set it. */
function withPod(w, { tolerations = [{ key: TAINT.key, operator: "Exists" }], ...fault }) {
  const facts = { tolerations, hasRoom: true, image: "mooring:0.2.0", secret: "token", ...fault };
  const controller = w.add(pod("mooring-1"));
  const unscheduled = (message) => ({
    phase: "Pending",
    conditions: [{ type: "PodScheduled", status: "False", message: `0/2 nodes are available: ${message}.` }],
  });
  const stopped = (phase, state) => ({ phase, containerStatuses: [{ state }] });
  function statusOf({ tolerations, hasRoom, image, secret }) {
    if (!tolerations.some(({ key }) => key === TAINT.key))
      return unscheduled(`2 node(s) had untolerated taint {${TAINT.key}: true}`);
    if (!hasRoom) return unscheduled("2 Insufficient cpu");
    if (image !== "mooring:0.2.0") return stopped("Pending", { waiting: { reason: "ImagePullBackOff" } });
    if (!secret) return stopped("Pending", { waiting: { reason: "CreateContainerConfigError" } });
    return secret === "token"
      ? { phase: "Running" }
      : stopped("Running", { terminated: { reason: "Error" } });
  }
  function change(fields) {
    set(facts, fields);
    set(controller.spec, { tolerations: facts.tolerations, containers: [{ image: facts.image }] });
    const { conditions, containerStatuses } = set(controller, { status: statusOf(facts) }).status;
    set(w.objects[0], lease(conditions || containerStatuses ? 600 : 2));
  }
  change({});
  return change;
}

/** `verb` is the kubectl command that shows this cause. */
const podFault = (advice, verb, fault, remedy) => (w) => {
  const change = withPod(w, fault);
  return [
    advice,
    (finding) => {
      expect(finding.commands).toEqual([`kubectl ${verb} pod/mooring-1 --namespace=kube-system`]);
      change(remedy(finding));
    },
  ];
};

export const CONTROLLER_CASES = {
  "controller-not-running, for lack of a toleration": podFault(
    /tolerate/,
    "describe",
    { tolerations: [] },
    ({ fix }) => ({ tolerations: [{ key: /taint ([^\s,]+)/.exec(fix)[1], operator: "Exists" }] }),
  ),
  "controller-not-running, for lack of room": podFault(/room/, "describe", { hasRoom: false }, () => ({
    hasRoom: true,
  })),
  "controller-not-running, for a wrong image": podFault(
    /image's name/,
    "describe",
    { image: "moring" },
    () => ({
      image: "mooring:0.2.0",
    }),
  ),
  "controller-not-running, for a missing Secret": podFault(/Secret/, "describe", { secret: "" }, () => ({
    secret: "token",
  })),
  "controller-not-running, for what its log says": podFault(/log/, "logs", { secret: "revoked" }, () => ({
    secret: "token",
  })),

  "node-uninitialized": async (w) => {
    w.nodes[0].spec.taints = [TAINT];
    const { start } = await withControllers(w);
    return [/Check that it runs/, start];
  },

  "service-sync-failing, for a bad edit, while the backends follow the Nodes": async (w) => {
    const { cluster, wait, join } = await withService(w);
    const annotate = (value) =>
      cluster.patch(kinds.Service, "web", { metadata: { annotations: { [`${HZ}algorithm-type`]: value } } });
    annotate("fastest");
    await wait(20);
    join("c");
    await wait(0.1);
    expect(w.balancer().targets).toHaveLength(3);
    async function correct({ message }) {
      annotate(/least_connections/.exec(message)[0]);
      await wait();
    }
    return [/Correct the cause that the warning gives/, correct];
  },
  "service-sync-failing, for a refusal of the cloud": async (w) => {
    const { wait, join } = await withService(w);
    w.fake.failNext({ method: "POST", status: 403, times: Number.POSITIVE_INFINITY });
    join("c");
    await wait(0.05);
    async function end() {
      w.fake.clearFaults();
      await wait(5);
    }
    return [/tries again by itself/, end];
  },
};
