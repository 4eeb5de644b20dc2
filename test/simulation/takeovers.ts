import { kinds } from "@mooring/controllers";
import { inProcess } from "../support/in-process.ts";
import { living, services } from "./happenings.ts";

/** Gives the Services the balancers that the Go controller would have made. Our own controller must be suspended. */
export async function serveAsGo(world) {
  const { cloud, clock, cluster } = world;
  const provider = await cloud.connect({ clusterID: "go", clock, dispatcher: inProcess(cloud.fake) });
  const nodes = living(world).flatMap((machine) =>
    world.nodesOf(machine).map((node) => ({
      ...node,
      spec: { ...node.spec, providerID: machine.providerID, taints: [] },
    })),
  );
  for (const service of services(world)) {
    const object = world.objectOf(service);
    const asGoReads = cloud.annotationsFor({ ...service.versions.at(-1), misspelled: undefined });
    const { status, annotations } = await provider.loadBalancer.ensure(
      { ...object, metadata: { ...object.metadata, annotations: asGoReads } },
      nodes,
    );
    cluster.patch(kinds.Service, `default/${service.name}`, {
      metadata: {
        annotations: cloud.goAnnotations(annotations),
        finalizers: ["service.kubernetes.io/load-balancer-cleanup"],
      },
      status: { loadBalancer: status },
    });
  }
  await provider.close();
  cloud.eraseMarks("go");
}

/** The operator allows the changes that the takeover held back, so each Service means what it says. */
export function applyHeld(world) {
  for (const service of services(world)) {
    const spec = service.versions.at(-1);
    service.versions.push({ ...spec, ...(spec.misspelled && { [spec.misspelled]: true }) });
    service.hasConsoleEdit = false;
  }
  world.controller.restart({ applyHeld: ["*"] });
}

/** Every Service comes back from a backup or a manifest, with a new UID and no status. Our controller must be suspended. */
export function restoreServices(world) {
  const { cluster, random } = world;
  for (const service of services(world)) {
    const { status: _, ...backup } = world.objectOf(service);
    cluster.patch(kinds.Service, `default/${service.name}`, { metadata: { finalizers: null } });
    cluster.delete(kinds.Service, `default/${service.name}`);
    delete backup.metadata.resourceVersion;
    if (random.chance(0.5)) delete backup.metadata.finalizers;
    // A manifest lacks the annotations that the controller wrote.
    world.store(
      service,
      random.chance(0.3) ? world.manifestOf(service.name, service.versions.at(-1)) : backup,
    );
    service.awaitsOperator = true;
  }
}

/** The operator's one step after a restore. */
export function allowRestore(world, restoredFrom) {
  for (const service of world.services) service.awaitsOperator = false;
  world.controller.restart({ restoredFrom });
}
