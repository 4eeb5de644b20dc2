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
    caught: /^exposure: .* opened in public/,
    sabotage: withEnsure((service, nodes) => [
      { ...service, metadata: { ...service.metadata, annotations: {} } },
      nodes,
    ]),
  },
  {
    title: "overlooks source ranges",
    caught: /^exposure: .* to everyone/,
    sabotage: withEnsure((service, nodes) => [{ ...service, spec: { ports: service.spec.ports } }, nodes]),
  },
  {
    title: "leaves a balancer behind",
    caught: /^convergence: .*balancer of .* has leaked/,
    sabotage(provider) {
      const pretend = async () => ({ done: true, changes: [], skipped: [], warnings: [], annotations: {} });
      return { ...provider, loadBalancer: { ...provider.loadBalancer, delete: pretend } };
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
