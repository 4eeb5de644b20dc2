import { kinds } from "@mooring/controllers";
import { PLAIN_SERVICE } from "./world.ts";

const withEnsure = (change) => (provider, world) => ({
  ...provider,
  loadBalancer: {
    ...provider.loadBalancer,
    ensure: (service, nodes, options) =>
      provider.loadBalancer.ensure(...change(service, nodes, world), options),
  },
});

const withSync = (sync) => (provider) => ({
  ...provider,
  routes: { ...provider.routes, sync: (nodes, options) => sync(provider.routes, nodes, options) },
});

const isReady = ({ status }) =>
  status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True");

const NOTHING_DONE = { done: true, changes: [], skipped: [], warnings: [], annotations: {} };

const withBalancer = (provider, methods) => ({
  ...provider,
  loadBalancer: { ...provider.loadBalancer, ...methods },
});

/** Providers that each break one rule on purpose, to show that the simulation notices. */
export const SABOTAGE = [
  {
    title: "calls a stopped server gone",
    caught: /^living: Node .* was deleted/,
    sabotage(provider) {
      const lie = (lookup) =>
        lookup.instance?.state === "stopped"
          ? { kind: "gone", providerID: lookup.instance.providerID }
          : lookup;
      const lookupAll = async (...call) => (await provider.instances.lookupAll(...call)).map(lie);
      return { ...provider, instances: { ...provider.instances, lookupAll } };
    },
  },
  {
    title: "takes the route from a Node that is not Ready",
    caught: /^living: .* lost its route/,
    sabotage: withSync((routes, nodes, options) =>
      routes.sync(
        nodes.map((node) => (isReady(node) ? node : { ...node, spec: { providerID: node.spec.providerID } })),
        options,
      ),
    ),
  },
  {
    title: "takes the backends from a Node that is not Ready",
    caught: /^living: .* no longer a backend/,
    sabotage: withEnsure((service, nodes) => [service, nodes.filter(isReady)]),
  },
  {
    title: "deletes another cluster's route",
    caught: /^foreign: .*10\.244\.200\.0/,
    sabotage: withSync(async (routes, nodes, options) => {
      const isWanted = ({ destinationCIDR }) => nodes.some(({ spec }) => spec.podCIDR === destinationCIDR);
      for (const route of await routes.list(options))
        if (route.managed && !isWanted(route)) await routes.delete(route, options);
      return routes.sync(nodes, options);
    }),
  },
  {
    title: "overlooks that a Service is internal",
    story: "bad-edits",
    caught: /^exposure: .* opened in public/,
    sabotage: withEnsure((service, nodes) => [
      { ...service, metadata: { ...service.metadata, annotations: {} } },
      nodes,
    ]),
  },
  {
    title: "overlooks source ranges",
    story: "bad-edits",
    caught: /^exposure: .* to everyone/,
    sabotage: withEnsure((service, nodes) => [{ ...service, spec: { ports: service.spec.ports } }, nodes]),
  },
  {
    title: "leaves a balancer behind",
    story: "restore",
    caught: /^convergence: .*balancer of .* has leaked/,
    sabotage(provider) {
      const pretend = async () => NOTHING_DONE;
      return { ...provider, loadBalancer: { ...provider.loadBalancer, delete: pretend } };
    },
  },
  {
    title: "starves the last Service while Nodes keep changing",
    story: "bad-edits",
    caught: /^serving: .* has no live backend/,
    // It catches up once the Nodes have been calm for a while, so the state at the end is right.
    sabotage(provider, { clock, machines, services }) {
      const isBusy = () => machines.some(({ liveSince }) => clock.now() - liveSince < 180_000);
      const delayed = (method) => async (service, nodes, options) => {
        const isStarved =
          service.status?.loadBalancer?.ingress && service.metadata.uid === services.at(-1).uid;
        if (isStarved && isBusy()) return { ...NOTHING_DONE, done: false, retryAfterMs: 10_000 };
        return provider.loadBalancer[method](service, nodes, options);
      };
      return withBalancer(provider, { ensure: delayed("ensure"), update: delayed("update") });
    },
  },
  {
    title: "freezes the backends of a Service that it refuses",
    story: "bad-edits",
    caught: /^serving: .* has no live backend/,
    sabotage: (provider) => withBalancer(provider, { update: provider.loadBalancer.ensure }),
  },
  {
    title: "adds routes only every five minutes",
    caught: /^serving: the new Node .* has no route/,
    sabotage: (provider, { clock }) =>
      withSync(async (routes, nodes, options) => {
        await clock.sleep(300_000, options.signal);
        return routes.sync(nodes, options);
      })(provider),
  },
  {
    title: "closes a port before it tries a bad edit",
    story: "bad-edits",
    caught: /^serving: .* was taken down/,
    sabotage: (provider, { cloud, servicesByUID }) =>
      withBalancer(provider, {
        async ensure(service, ...rest) {
          if (cloud.refuses(servicesByUID.get(service.metadata.uid).versions.at(-1))) {
            const metadata = { ...service.metadata, annotations: cloud.annotationsFor(PLAIN_SERVICE) };
            const spec = { ports: [{ port: 7, nodePort: 30_007 }] };
            await provider.loadBalancer.ensure({ ...service, metadata, spec }, ...rest);
          }
          return provider.loadBalancer.ensure(service, ...rest);
        },
      }),
  },
  {
    title: "applies every difference when it takes over",
    story: "adoption",
    caught: /^serving: the settings of .* changed/,
    sabotage(provider, { controller }) {
      if (!controller.options.applyHeld) controller.restart({ applyHeld: ["*"] });
      return provider;
    },
  },
  {
    title: "gives a restored Service a new balancer",
    story: "restore",
    caught: /^convergence: .* does not publish the address that it had/,
    sabotage: withEnsure((service, nodes, { cloud, servicesByUID }) => {
      const { name, kept } = servicesByUID.get(service.metadata.uid);
      if (!kept) return [service, nodes];
      const annotations = cloud.annotationsFor(kept.version);
      return [{ ...service, metadata: { ...service.metadata, name: `${name}-2`, annotations } }, nodes];
    }),
  },
  {
    title: "deletes any Node whose server it cannot find",
    story: "replacements",
    caught: /^living: .* of another region was deleted/,
    sabotage(provider, { cluster }) {
      async function lookupAll(nodes, options) {
        const lookups = await provider.instances.lookupAll(nodes, options);
        for (const [i, { metadata }] of nodes.entries())
          if (lookups[i].kind === "gone" && cluster.get(kinds.Node, metadata.name))
            cluster.delete(kinds.Node, metadata.name);
        return lookups;
      }
      return { ...provider, instances: { ...provider.instances, lookupAll } };
    },
  },
  {
    title: "puts its token in an error",
    caught: /^secrets:/,
    sabotage: (provider, { network }) =>
      withSync((routes, ...call) =>
        routes.sync(...call).catch((error) => {
          throw Object.assign(error, { message: `${error.message} Sent: ${[...network.secrets].at(-1)}` });
        }),
      )(provider),
  },
];
