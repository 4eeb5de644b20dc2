import { randomUUID } from "node:crypto";
import { kinds } from "@mooring/controllers";
import { connectProviders } from "@mooring/core";
import { buildNode, buildService } from "@mooring/core/testing";
import { inProcess } from "../support/in-process.ts";
import { MINUTE, PLAIN_SERVICE, SECOND, UNINITIALIZED } from "./world.ts";

const SCHEMES = { hetzner: ["hcloud", "hrobot"], openstack: ["openstack"] };
const TIMEOUT_MS = 30 * SECOND;
const KEY = "default/roamer";

/**
 * Two more members beside the story's cloud: `west` is another project of that cloud, and `north` is the other cloud.
 * Each has Nodes of its own and goes down at times. A Service roams between them while the story is told.
 */
export class Partners {
  readonly members = [];
  readonly world;
  readonly #stop = new AbortController();
  readonly #mainCloud;
  #roamer;

  constructor(world, mainCloud) {
    this.world = world;
    this.#mainCloud = mainCloud;
  }

  async open(clouds) {
    const { cluster, monitor, random } = this.world;
    const otherCloud = Object.keys(clouds).find((name) => name !== this.#mainCloud);
    for (const [i, [name, kind]] of Object.entries({ west: this.#mainCloud, north: otherCloud }).entries()) {
      const cloud = await clouds[kind](random);
      const nodes = [2 * i, 2 * i + 1].map((n) => {
        const address = `10.0.0.${230 + n}`;
        // No two projects have a server with one ID.
        const spec =
          kind === "hetzner"
            ? { id: 800_000 + n, privateIP: address }
            : { ports: [{ addresses: [address] }] };
        const server = cloud.fake.addServer({ name: `${name}-${n}-partner`, ...spec });
        const podCIDR = `10.244.${220 + n}.0/24`;
        cluster.create(buildNode({ ...server, podCIDRs: [podCIDR], taints: [UNINITIALIZED] }));
        return { name: server.name, podCIDR, address };
      });
      this.members.push({ name, kind, cloud, nodes, outage: undefined });
    }
    cluster.observe(({ type, object: { kind, metadata } }) => {
      if (kind === "Node" && type === "DELETED" && metadata.name.endsWith("-partner"))
        monitor.fail("living", `Node ${metadata.name} of another member was deleted`);
      if (kind === "Service" && metadata.name === "roamer") this.#checkRoamer();
    });
  }

  /** The combination, as one start of the controller connects it. */
  connect({ signal, dispatcher, ...options }) {
    const memberOf = (kind, cloud, through) => ({
      definition: { schemes: SCHEMES[kind], connect: cloud.connect },
      dispatcher: through,
    });
    const partners = this.members.map((member) => [
      member.name,
      memberOf(member.kind, member.cloud, this.#dispatcher(member, signal)),
    ]);
    const main = memberOf(this.#mainCloud, this.world.cloud, dispatcher);
    return connectProviders({ main, ...Object.fromEntries(partners) }, { ...options, signal });
  }

  /** The stories in which the operator hands balancers over have no roaming Service. */
  start({ roams }) {
    const { cluster } = this.world;
    const annotations = Object.assign(
      { "mooring.provider": "west" },
      ...this.members.map(({ cloud }) => cloud.annotationsFor(PLAIN_SERVICE)),
    );
    if (roams)
      this.#roamer = {
        uid: cluster.create(buildService({ name: "roamer", uid: randomUUID(), annotations })).metadata.uid,
        wants: "west",
      };
    this.#makeTrouble().catch((error) => {
      if (error !== this.#stop.signal.reason) throw error;
    });
  }

  stopFaults() {
    this.#stop.abort();
    for (const member of this.members) member.outage = undefined;
    if (this.#roamer && this.world.random.chance(0.3)) this.#roam(undefined);
    else if (this.#roamer?.wants === "wset") this.#roam("north");
  }

  unfinishedWork(): string[] {
    if (!this.#stop.signal.aborted) return [];
    const { cluster } = this.world;
    const object = cluster.get(kinds.Service, KEY);
    const work = this.members.flatMap(({ name, cloud, nodes }) => {
      const { routes, balancers, extras } = cloud.view();
      const wanted = Number(this.#roamer?.wants === name);
      return [
        String(routes.map(({ cidr, hop }) => [cidr, hop]).sort()) !==
          String(nodes.map(({ podCIDR, address }) => [podCIDR, address])) && `${name} has the wrong routes`,
        nodes.some((node) => cluster.get(kinds.Node, node.name).spec.taints?.length) &&
          `a Node of ${name} is not initialised`,
        balancers.length !== wanted && `${name} has ${balancers.length} balancers`,
        !wanted && extras.length > 0 && `a ${extras[0].kind} has leaked in ${name}`,
        wanted &&
          !addressesOf(object).includes(balancers[0]?.address) &&
          `the roamer does not publish its address in ${name}`,
        balancers.some(({ ports }) => ports[0]?.backends.length !== nodes.length) &&
          `the roamer has the wrong backends in ${name}`,
      ];
    });
    return [...work, object && !this.#roamer.wants && "the roamer still has its finalizer"].filter(Boolean);
  }

  close() {
    return Promise.all(this.members.map(({ cloud }) => cloud.fake.close()));
  }

  async #makeTrouble() {
    const { clock, random, deadlines } = this.world;
    while (true) {
      await clock.sleep(random.pick([3 * SECOND, 20 * SECOND, MINUTE, 5 * MINUTE]), this.#stop.signal);
      if (this.#roamer && random.chance(0.7))
        this.#roam(random.pick(["west", "north", "west", "north", "wset"]));
      if (random.chance(0.7)) continue;
      const [member, ms] = [random.pick(this.members), random.pick([10 * SECOND, 3 * MINUTE])];
      member.outage = { kind: random.pick(["fails", "hangs"]), until: clock.now() + ms };
      this.world.note(`${member.name.toUpperCase()} ${member.outage.kind.toUpperCase()}`);
      // A new Node that has only its name to go by waits for every member.
      if (this.#mainCloud === "hetzner") deadlines.excuse(ms + 2 * MINUTE);
    }
  }

  #roam(wants) {
    const { cluster } = this.world;
    this.world.note(`THE ROAMER GOES TO ${wants ?? "its end"}`);
    this.#roamer.wants = wants;
    if (wants)
      cluster.patch(kinds.Service, KEY, { metadata: { annotations: { "mooring.provider": wants } } });
    else cluster.delete(kinds.Service, KEY);
  }

  /** Whatever the roamer publishes must be a balancer that has backends. */
  #checkRoamer() {
    const published = addressesOf(this.world.cluster.get(kinds.Service, KEY));
    if (!this.#roamer?.wants || published.length === 0) return;
    const serves = ({ address, ports }) => published.includes(address) && ports[0]?.backends.length > 0;
    if (!this.members.some(({ cloud }) => cloud.view().balancers.some(serves)))
      this.world.monitor.fail("serving", `the roamer publishes ${published[0]}, where nothing serves`);
  }

  #dispatcher(member, died) {
    const { clock, random, deadlines } = this.world;
    return inProcess(member.cloud.fake, async (request, answer) => {
      await clock.sleep(random.between(5, 300), died);
      const outage = member.outage?.until > clock.now() ? member.outage.kind : undefined;
      this.world.note(`${member.name}: ${request.method} ${request.path} ${request.query} ${outage ?? ""}`);
      // The others wait a bounded time for a member that is silent.
      if (outage) deadlines.pause(outage === "hangs" ? TIMEOUT_MS : 5 * SECOND);
      if (outage === "fails")
        return { status: 503, body: member.cloud.errorBody(503, "It is down.", request) };
      if (outage === "hangs") {
        await clock.sleep(TIMEOUT_MS, died);
        throw Object.assign(new Error("The connection broke."), { code: "ETIMEDOUT" });
      }
      const reply = answer();
      if (request.method !== "GET") this.#checkRoamer();
      return reply;
    });
  }
}

const addressesOf = (service) => service?.status?.loadBalancer?.ingress?.map(({ ip }) => ip) ?? [];
